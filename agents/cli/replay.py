"""`casino replay`."""

from typing import Annotated

import typer

from .play import LOOPBACK, Host, NoBrowser, Port, port_number, require_web


def replay(
    file: Annotated[
        str, typer.Argument(help="A game saved from play, or a tournament's games.jsonl.")
    ],
    host: Host = None,
    port: Port = None,
    no_browser: NoBrowser = False,
) -> None:
    """Step through recorded games in the browser."""
    require_web()
    from casino_env import CasinoError
    from casino_env.play.frames import replay_frames
    from casino_env.support.text import quoted_path
    from casino_env.web.app import replay_app
    from casino_env.web.server import listen, serve

    from .table_setup import open_records

    with open_records(file) as records:
        if not records:
            raise CasinoError(
                f"{quoted_path(file)} holds no games. Save one from casino play, or run casino "
                "evaluate with --records."
            )
        first = records[0]  # the others are checked as they are opened
        for deal in range(len(first.deals)):
            replay_frames(first, deal + 1)
        with listen(host or LOOPBACK, port_number(port)) as listener:
            serve(replay_app(records, host or LOOPBACK), listener, not no_browser)
