"""The routes. Those under /api are for the page alone, which ships with them."""

import asyncio
import mimetypes
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException

from ..core.rules.bits import MAX_VALUE
from ..errors import CasinoError
from ..play.game_list import Order, Result
from ..play.lobby import Lobby, Records
from ..play.replays import Replays
from ..play.rules_page import marks, rules_page
from ..play.setup_form import read_rules, setup_form
from ..play.short_names import short_names
from ..support.text import printable, quoted
from .guard import Guard
from .room import Refused, Room

STATIC = Path(__file__).with_name("static")
Card = Annotated[str, Field(pattern=r"^[A2-9TJQK][SHDC]$")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class ChosenRules(Body):
    rules: dict[str, Any]  # never text, which could name a file


class NewGame(ChosenRules):
    seats: list[str | None]


class Seen(Body):
    version: int


class Played(Seen):
    move: str
    tab: str | None = Field(None, max_length=64)  # any name that a page gives itself


class Picked(Seen):
    card: Card
    cards: list[Card] = Field(max_length=52)
    builds: list[Annotated[int, Field(ge=1, le=MAX_VALUE)]] = Field(max_length=MAX_VALUE)


async def _filters(
    bot: str | None = None,
    opponent: str | None = None,
    result: Result | None = None,
    deck: int | None = None,
    order: Order = "game",
) -> dict[str, Any]:
    return {"bot": bot, "opponent": opponent, "result": result, "deck": deck, "order": order}


Filters = Annotated[dict[str, Any], Depends(_filters)]


def play_app(lobby: Lobby, host: str = "127.0.0.1") -> FastAPI:
    app, room = _page_app(host), Room(lobby)
    app.state.close = room.close

    @app.get("/api/setup")
    async def setup() -> Any:
        names = zip(lobby.bots.items(), short_names(list(lobby.bots), 28), strict=True)
        bots = [{"name": name, "short": short, "about": bot.about} for (name, bot), short in names]
        seats = [*room.seats, *lobby.default_seats(4)[len(room.seats) :]]
        return setup_form(room.rules) | {"bots": bots, "seats": seats}

    @app.post("/api/games")
    async def new_game(body: NewGame) -> Any:
        return room.open(read_rules(body.rules), body.seats).frame()

    @app.get("/api/games/{key}")
    async def game(key: str) -> Any:
        return room[key].frame()

    @app.post("/api/games/{key}/offers")
    async def offers(key: str, body: Picked) -> Any:
        return room[key].offers(body.version, body.card, body.cards, body.builds)

    @app.post("/api/games/{key}/move")
    async def move(key: str, body: Played) -> Any:
        room[key].play(body.version, body.move, body.tab)
        return room[key].frame()

    @app.post("/api/games/{key}/advance")
    async def advance(key: str, body: Seen) -> Any:
        await room[key].advance(body.version)
        return room[key].frame()

    @app.post("/api/games/{key}/hint")
    async def hint(key: str, body: Seen) -> Any:
        return await room[key].hint(body.version)

    @app.post("/api/games/{key}/review")
    async def review(key: str, body: Seen) -> Any:
        return await room[key].review()

    @app.get("/api/games/{key}/last-deal")
    async def last_deal(key: str) -> Any:
        return room[key].last_deal()

    @app.get("/api/games/{key}/record")
    async def record(key: str) -> Response:
        download = {"Content-Disposition": 'attachment; filename="casino-game.jsonl"'}
        return Response(room[key].match.record(), media_type="application/jsonl", headers=download)

    return app


def replay_app(records: Replays | Records, host: str = "127.0.0.1") -> FastAPI:
    app = _page_app(host)
    replays = records if isinstance(records, Replays) else Replays(records)
    reviewer, models = ThreadPoolExecutor(1), ThreadPoolExecutor(1)  # neither waits for the other

    def known(game: int) -> int:
        if not 1 <= game <= len(replays.records):
            raise Refused(404, f"There is no game {game}. Choose 1 to {len(replays.records)}.")
        return game

    @app.get("/api/setup")
    async def setup() -> Any:
        bots, names = list(replays.list.bots), list(replays.models)
        return {"records": len(replays.records), "bots": bots, "models": names}

    @app.get("/api/records")
    async def games(filters: Filters, page: Annotated[int, Query(ge=1)] = 1) -> Any:
        return replays.list.page(page, **filters)

    @app.get("/api/listed")
    async def listed(filters: Filters) -> Response:
        return JSONResponse([game for game, _ in replays.list.fitting(**filters)])

    @app.get("/api/records/{game}/{deal}")
    async def recorded_deal(game: int, deal: int) -> Response:
        return JSONResponse(replays.deal(known(game), deal))  # FastAPI's own encoder is slow

    @app.get("/api/records/{game}/{deal}/{move}/verdict")
    async def verdict(game: int, deal: int, move: int) -> Any:
        turn = replays.turn(known(game), deal, move)
        return await asyncio.wrap_future(reviewer.submit(replays.verdict, turn))

    @app.get("/api/records/{game}/{deal}/{move}/opinion")
    async def opinion(game: int, deal: int, move: int, model: str) -> Any:
        turn = replays.turn(known(game), deal, move)
        return await asyncio.wrap_future(models.submit(replays.opinion, model, turn))

    return app


def _page_app(host: str) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.close = lambda: None  # the server calls it as it stops
    app.add_middleware(Guard, host=host)
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, and modules fail
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (CasinoError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _explain)

    @app.get("/")
    async def page() -> Response:
        return FileResponse(STATIC / "index.html")

    @app.post("/api/rules")
    async def rules(body: ChosenRules) -> Any:
        chosen = read_rules(body.rules)
        return rules_page(chosen) | marks(chosen)

    return app


async def _explain(request: Request, error: Exception) -> Response:
    status, message = getattr(error, "status", 400), str(error)
    if isinstance(error, HTTPException):
        status, message = error.status_code, f"{error.detail}."
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"][1:]))
        if field and first["type"] != "json_invalid":
            message = f"The request's {quoted(field)} is wrong: {first['msg']}."
        else:
            message = "The request must be a JSON object, sent as application/json."
    return JSONResponse({"error": printable(message)}, status)
