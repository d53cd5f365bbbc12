"""Watching bots in a real browser: no control is lost while it is in use."""

import threading

import pytest

from tests.helpers.browser import (
    BOTH_SIZES,
    button,
    expect,
    hold,
    is_phone,
    middle,
    play_app,
    press,
)
from tests.helpers.card_table import lobby

pytestmark = pytest.mark.slow

MOVES = 8
SHORT_DEAL = f"classic:deck=40,table_size={40 - MOVES},target=0"


@pytest.fixture
def turns(visit):  # so that no bot is left waiting when the server stops
    """The bots wait for one of these before each move, and first release `asked`."""
    turns = threading.Semaphore(0)
    turns.asked = threading.Semaphore(0)
    yield turns
    turns.release(100)


def watch(visit, turns, **options):
    class Waiting:
        def choose(self, view):
            turns.asked.release()
            turns.acquire(timeout=120)
            return f"{view.hand[0]} trails"

    table = lobby(SHORT_DEAL)
    table.bots["greedy"] = table.bots["greedy"]._replace(make=lambda rules, seed: Waiting())
    page = visit(play_app(table), **options)
    page.get_by_label("Your seat").select_option("greedy")
    press(page, "Deal")
    expect(page.locator("#status")).to_contain_text("is thinking")
    return page


def rests_after(page, moves):
    expect(page.locator("#log li")).to_have_count(moves)
    expect(page.locator("#status")).to_contain_text("Paused.")
    assert page.request.get(page.url.replace("#", "api/games/")).json()["version"] == moves


@BOTH_SIZES
def test_a_held_pause_and_quick_single_moves_all_count_and_outlast_a_reload(visit, turns, size):
    page = watch(visit, turns, size=size)
    with hold(page, button(page, "Pause")):
        turns.release()
        expect(page.locator("#log li")).to_have_count(1)
        assert turns.asked.acquire(timeout=60) and turns.asked.acquire(timeout=60)
    expect(button(page, "Resume")).to_be_visible()
    spot = middle(button(page, "One move"))
    for _ in range(4):  # while the second move is still being thought about
        (page.touchscreen.tap if is_phone(page) else page.mouse.click)(**spot)
    turns.release(MOVES)
    rests_after(page, 6)
    page.reload()
    rests_after(page, 6)
    press(page, "Resume")
    expect(page.locator(".sheet")).to_be_visible()


def test_enter_on_one_move_stops_at_the_end_of_the_deal(visit, turns):
    page = watch(visit, turns, pace=1)
    step = button(page, "One move")
    step.focus()
    for _ in range(MOVES + 3):
        page.keyboard.press("Enter")
    turns.release(MOVES)
    page.locator("#game[data-phase=over]").wait_for()
    for _ in range(3):
        page.keyboard.press("Enter")
    expect(step).to_be_focused()
    expect(button(page, "Rematch")).to_be_enabled()
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.locator("#log li")).to_have_count(MOVES)


def test_the_score_sheet_takes_neither_a_held_click_nor_a_key_meant_for_the_table(visit, turns):
    page = watch(visit, turns)
    with hold(page, button(page, "Pause")):
        turns.release(MOVES)
        expect(page.locator("#log li")).to_have_count(MOVES)
    press(page, "Resume")
    expect(page.locator(".sheet")).to_be_visible()
    for key in ("Enter", "Space"):
        page.keyboard.press(key)
    expect(page.locator(".sheet")).to_be_visible()
    expect(page.locator("#game")).to_have_attribute("data-version", str(MOVES))
