"""`casino replay`."""

from typing import Annotated

import typer

from .play import LOOPBACK, Host, NoBrowser, Port, port_number, require_web


def replay(
    file: Annotated[
        str,
        typer.Argument(help="A tournament's folder or games.jsonl, or a game saved from play."),
    ],
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="AGENT", help="A model to ask for its probabilities and values. Repeatable."
        ),
    ] = None,
    host: Host = None,
    port: Port = None,
    no_browser: NoBrowser = False,
) -> None:
    """Find, step through and review recorded games in the browser."""
    require_web()
    from casino_env import CasinoError
    from casino_env.play.replays import Replays, replay_deal
    from casino_env.support.text import quoted_path
    from casino_env.web.app import replay_app
    from casino_env.web.server import listen, serve

    from .record_file import open_records
    from .table_setup import champion, models_to_ask

    host, number = LOOPBACK if host is None else host, port_number(port)
    with open_records(file) as records:
        if not records:
            raise CasinoError(
                f"{quoted_path(file)} holds no games. Save one from casino play, or run casino "
                "evaluate with --records."
            )
        first = records[0]  # the others are checked as they are opened
        for deal in range(len(first.deals)):
            replay_deal(first, deal + 1)
        models = models_to_ask(model or [], first.rules)
        replays = Replays(records, records.summaries, champion, models)
        with listen(host, number) as listener:
            serve(replay_app(replays, host), listener, not no_browser)
