"""Every screen at both sizes: what can be read, what stays still, and where the focus goes."""

import dataclasses
import re

import pytest

from casino_agents import load
from casino_agents.text.exchange import Exchange
from casino_env import Move
from casino_env.play.lobby import Bot
from casino_env.play.offers import takes
from tests.casino_env.web.test_browser import pick, settled
from tests.casino_env.web.test_browser_replay import SEATINGS, is_at, viewer
from tests.helpers.browser import (
    BOTH_SIZES,
    PHONE,
    button,
    cut_off,
    expect,
    faint,
    fits_the_width,
    is_phone,
    middle,
    play_app,
    press,
    replay_app,
    unreadable,
)
from tests.helpers.card_table import lobby, recorded

pytestmark = pytest.mark.slow

SWEEP = [f"runs/sweep/ppo.entropy-0.{tenths}_seed-0" for tenths in (2, 4, 6)]


def readable(page):
    assert not faint(page) and not cut_off(page) and fits_the_width(page)


def touch(page, spot):
    (page.touchscreen.tap if is_phone(page) else page.mouse.click)(**spot)


class Contrary:
    """An advisor who would always have played something else."""

    def move_values(self, view, moves=None):
        moves = moves or [*view.legal_moves()][::-1]
        return {move: -float(place) for place, move in enumerate(moves)}


@BOTH_SIZES
def test_a_hint_stays_under_the_finger_and_a_card_marks_what_it_takes(visit, size):
    page, asked = visit(play_app(lobby(seed=10)), size=size), []
    expect(page.locator(".tile")).to_have_count(8 + 3)
    expect(page.locator("[name=seat-1]")).to_be_in_viewport(ratio=1)
    readable(page)
    press(page, "Deal")
    game, version = settled(page, "classic", 10)
    card = max(game.hands[0], key=lambda card: len(takes(game, card)["cards"]))
    page.route("**/hint", lambda route: asked.append(route))
    press(page, "Hint")
    trail = pick(page, Move(card, "trail"))
    before, marked = trail.bounding_box(), page.locator("[data-takeable]")
    taken = {
        name
        for move in game.legal_moves()
        if move.card == card and move.verb == "capture"
        for name in move.cards
    }
    assert {*marked.evaluate_all("all => all.map(n => n.dataset.card)")} == taken != set()
    asked.pop().continue_()
    expect(page.locator(".hint")).to_have_count(3)
    assert trail.bounding_box() == before
    readable(page)
    press(page, "Clear")
    expect(marked).to_have_count(0)

    hints = page.locator(".hint").all()
    for hint, spot in [(hint, middle(hint)) for hint in hints]:
        for _ in range(2):
            touch(page, spot)
            offer = page.locator(f'.offer[data-key="{hint.get_attribute("data-key")}"]')
            expect(offer).to_be_in_viewport(ratio=1)
            assert middle(hint) == spot

    press(page, "Rules")
    expect(page.locator("dialog")).to_contain_text(re.compile("passes to the left.*marked 8s"))
    readable(page)
    # The second tap of a double one on Close falls on whatever lies under that button.
    spot = middle(button(page, "Close"))
    offer.evaluate(
        """(offer, { x, y }) => Object.assign(offer.style,
            { position: "fixed", left: `${x - 20}px`, top: `${y - 20}px` })""",
        spot,
    )
    page.evaluate("Object.defineProperty(Event.prototype, 'timeStamp', { value: 0 })")
    touch(page, spot)
    touch(page, spot)
    expect(offer).to_be_focused()
    assert settled(page, "classic", 10)[1] == version
    touch(page, spot)
    assert settled(page, "classic", 10, version)[1] > version


def test_levels_come_first_and_the_form_starts_from_the_last_game(visit):
    page = visit(play_app(lobby(opponent="medium")), size=PHONE)
    opponent = page.get_by_role("combobox", name="Opponent")
    expect(opponent).to_have_value("medium")
    levels = [text.partition(":")[0] for text in opponent.locator("option").all_inner_texts()]
    assert levels[:3] == ["easy", "medium", "hard"]
    opponent.select_option("easy")
    page.get_by_label("Royal").tap()
    page.get_by_text("House rules", exact=True).tap()
    page.get_by_label("Points to win").fill("11")
    readable(page)
    press(page, "Deal")
    for reload in (False, True):
        expect(page.locator("#score")).to_contain_text("to 11")
        if reload:
            page.reload()
        press(page, page.get_by_role("link", name="New game"))
        expect(page.locator(".house p")).to_contain_text(re.compile("Royal, with your .*: 11"))
        expect(opponent).to_have_value("easy")
        expect(opponent).to_be_focused()
        page.go_back()


@BOTH_SIZES
def test_long_names_differ_and_the_focus_is_never_lost(visit, size):
    rules = "mini12:players=4,hand_size=1,target=21,stealing=true"
    bots = dict.fromkeys(SWEEP, Bot("", lambda rules, seed: load("greedy")))
    table = lobby(rules, 1, bots=bots, opponents=SWEEP, make_advisor=lambda *_: Contrary())
    page = visit(play_app(table), size=size)
    button(page, "Deal").press("Enter")
    game, version = settled(page, rules, 1)
    while not game.deal_over:
        expect(page.locator(".south .hand button")).to_be_focused()
        page.keyboard.press("Space")
        page.locator(".offer").first.wait_for()
        button(page, "Hint").focus()
        page.keyboard.press("1")
        game, version = settled(page, rules, 1, version)
    expect(page.locator("dialog .body")).to_be_focused()
    readable(page)
    page.keyboard.press("Escape")
    expect(button(page, "Next deal")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".south .hand button")).to_be_focused()
    button(page, "Rules").press("Enter")
    button(page, "Close").press("Enter")
    expect(button(page, "Rules")).to_be_focused()

    expect(page.locator(".plate .name")).to_have_text(["You", *SWEEP])
    expect(page.locator(".side .name")).to_contain_text(["You", "0.2", "0.4", "0.6"])
    expect(page.locator(".stage")).to_have_text("deal 2, to 21")
    expect(page.locator(".stage")).to_be_in_viewport(ratio=1)
    assert not unreadable(page)
    readable(page)


def test_a_review_shows_the_top_cards_that_could_be_stolen(visit):
    rules = "mini12:stealing=true"
    page = visit(play_app(lobby(rules, 2, make_advisor=lambda *_: Contrary())), size=PHONE)
    press(page, "Deal")
    (game, version), tops = settled(page, rules, 2), []
    while not game.deal_over:
        move, *others = game.legal_moves()
        tops += game.piles[1][:1] * bool(others)
        press(page, pick(page, move))
        game, version = settled(page, rules, 2, version)
    press(page, "Review")
    expect(page.locator(".review")).to_contain_text("moves lost")
    shown = page.locator(".mistake .top .card").evaluate_all("all => all.map(n => n.dataset.card)")
    assert shown == tops != []
    readable(page)


@BOTH_SIZES
def test_next_game_follows_the_list_and_its_bot(visit, size):
    games = [recorded("mini12", players, deck) for deck in range(5) for players in SEATINGS]
    page = visit(viewer(games), "#?bot=random&result=lost&order=worst", size=size)
    expect(page.locator(".found")).to_contain_text("of 10 games")
    listed = [int(text) for text in page.locator("a.open").all_inner_texts()]
    assert listed != sorted(listed) and {game % 2 for game in listed} == {0, 1}
    readable(page)
    page.locator("a.open").first.press("Enter")
    expect(button(page, "Forward")).to_be_focused()
    page.reload()
    for place, game in enumerate(listed):
        if place:
            press(page, "Next game")
        is_at(page, game, 1, 0)
        expect(page.locator("[name=seat]")).to_have_value(str(game % 2))
    expect(button(page, "Next game")).to_be_disabled()
    press(page, "Review")
    expect(page.locator(".progress")).to_contain_text("they lost")
    page.locator("[name=model]").select_option("mine")
    page.locator(".opinion").first.wait_for()
    readable(page)
    press(page, page.get_by_role("link", name="Games"))
    expect(page.locator("a.open")).to_have_text([str(game) for game in listed])


def test_prompts_and_replies_are_shown_as_text(visit):
    whole = recorded("mini12", SEATINGS[0])
    calls = (
        Exchange(1, "Your move?", "<img src=x onerror=alert(1)>\nI pass\x1b", "That is no move."),
        Exchange(1, "<b>Again.</b>", None, "It took too long."),
        Exchange(3, "Your move?", "Hmm.\n1", None),
        Exchange(5, "Your move?", "No.", "That is no move."),
    )
    deal = dataclasses.replace(whole.deals[0], moves=whole.deals[0].moves[:5], exchanges=calls)
    forfeit = {"seat": 1, "kind": "illegal", "error": "That is no move."}
    record = dataclasses.replace(whole, deals=(deal,), forfeit=forfeit)
    page = visit(replay_app([record]), "#1/1/4", size=PHONE)
    expect(page.locator("#study .calls pre")).to_have_text("Hmm.\n1", use_inner_text=True)
    expect(page.locator("#log .said")).to_have_count(2)
    page.keyboard.press("End")
    expect(page.locator("#study .problem")).to_have_text("Refused: That is no move.")
    readable(page)
    press(page, "Prompts and replies for move 2")
    press(page, page.get_by_text("Prompt 2 of 2"))
    texts = ["Your move?", "<img src=x onerror=alert(1)>\nI pass\\x1b", "<b>Again.</b>"]
    assert page.locator("dialog pre").all_text_contents() == texts
    expect(page.locator("dialog .problem").last).to_contain_text("A random move was played")
    readable(page)
