"""Finding a lost game and the move that lost it, in real Chromium."""

import dataclasses
import re
from functools import partial

import pytest

from casino_agents import load
from casino_agents.arena.records import DealRecord
from casino_env.play.game_list import Outcome, Summary
from casino_env.play.replays import Replays
from tests.helpers.browser import (
    BOTH_SIZES,
    PHONE,
    button,
    expect,
    fits_the_width,
    hold,
    is_phone,
    press,
    replay_app,
    shown,
    unreadable,
)
from tests.helpers.card_table import THROWN_AWAY, quick_champion, recorded

pytestmark = pytest.mark.slow

SEATINGS = ("greedy", "random"), ("random", "greedy")


@pytest.fixture(scope="module")
def games():
    return [recorded("classic", players, deck) for deck in range(3) for players in SEATINGS]


def viewer(games):
    models = {"mine": partial(load, "pretrained")}
    return replay_app(Replays(games, make_advisor=quick_champion, models=models))


def is_at(page, game, deal, move):
    expect(page).to_have_url(re.compile(rf"#{game}/{deal}/{move}(\?|$)"))
    expect(page.locator("#status")).to_contain_text(f"Move {move} of")
    expect(page.get_by_label("Game", exact=True).last).to_have_value(str(game))


def test_a_match_is_reviewed_by_the_chance_of_winning_it(visit):
    page = visit(viewer([THROWN_AWAY]), "#1/1/0?review=on&model=mine", size=PHONE)
    expect(page.locator(".choice")).to_contain_text(["0%to win", "Better: Trail 7♦"])
    expect(page.locator(".choice").last).to_contain_text("100%to win")
    expect(page.locator("#log a.loss")).to_have_text("−100%")
    expect(page.locator(".graph")).to_contain_text("% to win the match")
    expect(page.locator('.opinion[data-key="7D trails"]')).to_contain_text("100%")
    assert fits_the_width(page)


@BOTH_SIZES
def test_from_the_list_to_the_move_that_lost(visit, games, size):
    page = visit(viewer(games), size=size)

    def margin(record):
        seat = record.players.index("random")
        return record.points[seat] - record.points[1 - seat]

    lost = sorted(
        (n for n, g in enumerate(games, 1) if margin(g) < 0), key=lambda n: margin(games[n - 1])
    )
    expect(page.locator("tbody tr")).to_have_count(len(games))
    for name, value in {"bot": "random", "result": "lost", "order": "worst"}.items():
        page.locator(f"select[name={name}]").select_option(value)
    expect(page.locator("a.open")).to_have_text([str(number) for number in lost])
    assert fits_the_width(page)
    press(page, page.locator("a.open").first)
    number, record = lost[0], games[lost[0] - 1]
    seat, positions = record.players.index("random"), list(record.replay())
    is_at(page, number, 1, 0)
    assert shown(page, ".hand") == set(positions[0].hands[seat])

    press(page, "Review")
    expect(page.locator(".progress")).to_contain_text("Reviewed 24 of 24 moves")
    expect(page.locator(".graph .point")).to_have_count(24)
    losses = [
        abs(float(text.replace("−", "-"))) for text in page.locator("#log a.loss").all_inner_texts()
    ]
    worst = page.locator(".mistakes a").first
    expect(worst).to_contain_text(f"−{max(losses):.1f}")
    move = int(worst.get_attribute("data-key"))
    press(page, worst)
    is_at(page, number, 1, move - 1)
    verdict = page.request.get(f"{page.url.partition('#')[0]}api/records/{number}/1/{move}/verdict")
    better = verdict.json()["better"]
    marked = page.locator(".card.wanted").evaluate_all("c => c.map(n => n.dataset.card)")
    assert set(marked) == {better["card"], *better["cards"]} and not unreadable(page)
    expect(page.locator(".choice").last).to_be_in_viewport(ratio=1)

    page.locator("select[name=model]").select_option("mine")
    likeliest = next(iter(load("pretrained").move_probabilities(positions[move - 1]).items()))
    expect(page.locator(".opinion").first).to_have_attribute("data-key", str(likeliest[0]))
    expect(page.locator(".opinion").first).to_contain_text(f"{likeliest[1]:.1%}")
    page.keyboard.press("ArrowRight")
    is_at(page, number, 1, move)

    other = number + (1 if number % 2 else -1)
    press(page, page.locator(".plays .item"))
    is_at(page, other, 1, 0)
    page.go_back()
    is_at(page, number, 1, move)
    press(page, page.get_by_role("link", name="Games"))
    expect(page.locator("a.open")).to_have_text([str(number) for number in lost])


def test_the_address_the_log_and_the_keys_agree_on_the_position(visit, games):
    match = recorded("classic", SEATINGS[0], deck=9, deals=2)
    page = visit(viewer([*games, match]), "#2/1")
    is_at(page, 2, 1, 0)
    page.keyboard.press("End")
    press(page, "Score sheet")
    page.evaluate("location.hash = '#7/2/5'")
    is_at(page, 7, 2, 5)
    expect(page.locator("dialog")).to_be_hidden()
    press(page, page.locator("#log a.line").nth(29))
    is_at(page, 7, 2, 30)
    for go, place in [("back", (7, 2, 5)), ("back", (2, 1, 48)), ("forward", (7, 2, 5))]:
        page.evaluate(f"history.{go}()")
        is_at(page, *place)

    for label, place in [("Deal", (7, 1)), ("Game", (1, 1))]:
        field = page.get_by_role("textbox", name=label)
        field.fill("1")
        field.press("Enter")
        is_at(page, *place, 0)
        for key in ("ArrowRight", "ArrowRight", "ArrowUp", "ArrowLeft"):
            page.keyboard.press(key)
        is_at(page, *place, 1)
        expect(field).to_be_focused()
    press(page, "Score sheet")
    expect(page.locator(".sheet tfoot tr").first.locator("td")).to_have_text(
        [str(points) for points in games[0].points]
    )

    for address, words in {"99": "no game 99", "1/3": "no deal 3", "x": "An address is"}.items():
        page.evaluate(f"location.hash = '#{address}'")
        expect(page.locator("#notice")).to_contain_text(words)
        is_at(page, 1, 1, 1)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#notice")).to_be_hidden()

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    game = list(games[0].replay())[2]
    page.locator("[name=seat]").select_option(str(1 - game.turn))
    press(page, "Copy its view")
    expect(page.locator("#notice")).to_contain_text("Go to a turn of")
    page.locator("[name=seat]").select_option(str(game.turn))
    command = Replays(games).deal(1, 1)["frames"][2]["command"]
    for name, text in [("Copy position", game.to_text()), ("Copy its view", command)]:
        press(page, name)
        expect(page.get_by_role("button", name=name)).to_be_hidden()
        assert page.evaluate("navigator.clipboard.readText()") == text


def test_clicks_and_keys_that_come_while_a_game_loads_all_count(visit, games):
    page, asked = visit(viewer(games), "#1/1/0"), []
    is_at(page, 1, 1, 0)
    page.route("**/api/records/*/1", lambda route: asked.append(route))
    for _ in range(3):
        press(page, "Next game")
    page.keyboard.press("ArrowRight")
    page.unroute_all()  # which lets the requests go on
    is_at(page, 4, 1, 1)
    assert len(asked) == 3


def test_a_review_goes_on_in_the_background_and_takes_no_click_away(visit, games):
    page, asked = visit(viewer(games), "#1/1/0"), []
    page.route("**/verdict", lambda route: asked.append(route))
    press(page, "Review")
    controls = button(page, "Forward"), page.locator("#log a.line").nth(3)
    for done, (control, move) in enumerate(zip(controls, (1, 4), strict=True), 1):
        with hold(page, control):
            asked.pop().continue_()
            expect(page.locator(".progress")).to_contain_text(f"Reviewed {done} of 24")
        is_at(page, 1, 1, move)
        expect(control).to_be_focused()


@BOTH_SIZES
def test_every_card_can_be_read_with_all_hands_shown(visit, size):
    tables = ["classic", "classic:players=4", "mzansi", "mzansi:players=4", "royal:players=3"]
    records = [
        recorded(rules, ["random"] * int(rules[-1] if "=" in rules else 2)) for rules in tables
    ]
    page = visit(viewer(records), size=size)
    for number, record in enumerate(records, 1):
        positions = list(record.replay())
        crowded = max(range(len(positions)), key=lambda n: len(positions[n].table))
        for move in (0, 12, crowded):
            page.evaluate(f"location.hash = '#{number}/1/{move}?hands=all'")
            is_at(page, number, 1, move)
            assert shown(page, ".hand") == set().union(*positions[move].hands)
            assert not unreadable(page) and fits_the_width(page)
            expect(button(page, "Forward")).to_be_in_viewport(ratio=1)
            assert is_phone(page) or page.evaluate("document.body.offsetHeight <= innerHeight")


def test_partners_are_named_and_a_forfeit_scores_as_in_the_tournament(visit):
    whole = recorded("mzansi:players=4", SEATINGS[0] * 2)
    cut = DealRecord(whole.deals[0].position, whole.deals[0].moves[:21])
    forfeit = {"seat": 1, "kind": "error", "error": "<b>It fell over.</b>"}
    record = dataclasses.replace(whole, deals=(cut,), points=(11, 0), forfeit=forfeit)
    page = visit(viewer([whole, record]))
    page.get_by_label("Result").select_option("forfeit")
    expect(page.locator("a.open")).to_have_text(["2"])
    expect(page.locator("tbody tr")).to_contain_text("randomforfeited")
    press(page, page.locator("a.open"))
    is_at(page, 2, 1, 0)
    page.keyboard.press("End")
    expect(page.locator("#status")).to_contain_text(f"random (West) forfeited: {forfeit['error']}")
    expect(page.locator(".side")).to_have_text(
        ["greedy (South & North)11", "random (West & East)0"]
    )
    press(page, "Score sheet")
    expect(page.locator(".sheet tfoot td")).to_have_text(["11", "0"])


@BOTH_SIZES
def test_an_unfinished_match_is_called_so_and_its_row_fits(visit, games, size):
    stopped = Outcome(("champion:simulations=2000", *"abc"), (1154, 834, 790, 801), None, True)
    summaries = [Summary(stopped, 12345), Summary.of(games[1])]
    records = [dataclasses.replace(games[0], in_match=True), games[1]]
    page = visit(replay_app(Replays(records, summaries)), "#?result=unfinished", size=size)
    expect(page.locator("tbody tr")).to_contain_text(["unfinished"])
    spills = "cells => cells.some((cell) => cell.scrollWidth > cell.clientWidth)"
    assert fits_the_width(page) and not page.locator("td + td").evaluate_all(spills)
    press(page, page.locator("a.open"))
    is_at(page, 1, 1, 0)
    page.keyboard.press("End")
    expect(page.locator("#status")).to_contain_text("The match was stopped unfinished")
