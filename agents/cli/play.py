"""`casino play`."""

from typing import Annotated

import typer

LOOPBACK, LEVEL = "127.0.0.1", "medium"
Host = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Where to listen; by default, this machine only."),
]
Port = Annotated[
    str | None, typer.Option(metavar="N", help="By default 8765, or a free one if that is taken.")
]
NoBrowser = Annotated[
    bool, typer.Option("--no-browser", help="Print the address, and open no browser.")
]


def play(
    opponent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="AGENT",
            help="easy, medium (the default), hard, or any agent spec. Repeat it for more seats.",
        ),
    ] = None,
    rules: Annotated[
        str | None,
        typer.Option(
            metavar="R", help="A preset or a rule file. By default a model's own, or classic."
        ),
    ] = None,
    seed: Annotated[
        str | None, typer.Option(metavar="S", help="Fixes the cards; drawn at random by default.")
    ] = None,
    terminal: Annotated[
        bool, typer.Option("--terminal", help="Play here, and not in a browser.")
    ] = False,
    host: Host = None,
    port: Port = None,
    no_browser: NoBrowser = False,
) -> None:
    """Play against a bot, in the browser or the terminal."""
    from casino_env import CasinoError, Rules
    from casino_env.support.text import to_int

    from .table_setup import open_lobby, warm_up

    chosen = None if rules is None else Rules.load(rules)
    number = None if seed is None else to_int(seed, "--seed", 0, 2**63 - 1)
    if terminal:
        if host is not None or port is not None or no_browser:
            raise CasinoError(
                "--terminal starts no server. Leave out --host, --port and --no-browser."
            )
        from .terminal_game import play_in_terminal

        return play_in_terminal(open_lobby(opponent or [LEVEL], chosen, number))
    require_web()
    from casino_env.web.app import play_app
    from casino_env.web.server import listen, serve

    host = LOOPBACK if host is None else host
    with listen(host, port_number(port)) as listener:
        lobby = open_lobby(opponent or [LEVEL], chosen, number)
        warm_up()
        serve(play_app(lobby, host), listener, not no_browser)


def require_web() -> None:
    from casino_env.support.importing import require

    for module in ("fastapi", "uvicorn"):
        require(module, "web")


def port_number(port: str | None) -> int | None:
    from casino_env.support.text import to_int

    return None if port is None else to_int(port, "--port", 0, 65535)
