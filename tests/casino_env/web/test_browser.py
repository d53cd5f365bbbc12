"""The card table in real Chromium. With CASINO_REQUIRE_BROWSER set, a skip is a failure."""

import contextlib
import os
import shutil

import pytest

from casino_agents.arena.records import read_records
from casino_env import Game, Rules

pytestmark = pytest.mark.slow

try:
    from playwright.sync_api import expect, sync_playwright

    from casino_env.play.phrases import move_kind
    from casino_env.web.app import play_app, replay_app
    from tests.helpers.card_table import builders_move, lobby, serving
except ModuleNotFoundError as error:
    MISSING = f'{error.name} is not installed. Run: pip install ".[dev,web]"'
else:
    CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
    MISSING = None if CHROMIUM else "chromium is not on PATH. Install it with your package manager."

PHONE = {"width": 375, "height": 700}
CLASSIC_SEED, MZANSI_SEED = 10, 13  # in which the player gets to make each kind of move


@pytest.fixture(scope="module")
def browser():
    if MISSING:
        (pytest.fail if os.environ.get("CASINO_REQUIRE_BROWSER") else pytest.skip)(MISSING)
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens an application's page, which must raise no error and ask no other server."""
    with contextlib.ExitStack() as stack:
        faults = []

        def visit(app, pace=0, **options):
            url = stack.enter_context(serving(app))
            context = stack.enter_context(browser.new_context(**options))
            context.add_init_script(f"if (location.host) localStorage.setItem('pace', {pace})")
            context.on("weberror", lambda error: faults.append(error.error))
            context.on("request", lambda r: r.url.startswith(url) or faults.append(r.url))
            page = context.new_page()
            page.goto(url)
            return page

        yield visit
    assert not faults


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def settled(page, rules, seed, after=-1):
    """Waits for the player's turn or the deal's end. Gives that game, and its version."""
    waiting = f'#game:is([data-phase=yours], [data-phase=over]):not([data-version="{after}"])'
    page.locator(waiting).wait_for()
    frame = page.request.get(page.url.replace("#", "api/games/")).json()
    game = Game(rules, seed)
    for told in frame["log"]:
        game.play(told["move"])
    return game, frame["version"]


def pick(page, move):
    for card in (move.card, *move.cards):
        page.locator(f'button[data-card="{card}"]').click()
    for value in move.builds:
        page.locator(f'button[data-build="{value}"]').click()
    return page.locator(f'.offer[data-key="{move}"]')


def shown(page, where):
    return set(page.locator(f"{where} [data-card]").evaluate_all("c => c.map(n => n.dataset.card)"))


def fits_the_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def play_deal(page, rules, seed):
    kinds = set()
    game, version = settled(page, rules, seed)
    while not game.deal_over:
        assert shown(page, ".hand") == set(game.hands[0]) and fits_the_width(page)
        assert shown(page, ".spread") == set(game.table).union(*(b.cards for b in game.builds))
        assert shown(page, ".pile") == {p[0] for p in game.piles if p and game.rules.stealing}
        move = builders_move(game)
        kinds.add(move_kind(game, move))
        pick(page, move).click()
        game, version = settled(page, rules, seed, version)
        assert (0, move) in game.history
    points = page.locator(".sheet tfoot tr").first.locator("td")
    expect(points).to_have_text([str(number) for number in game.deal_points])
    return game, kinds


def test_a_classic_deal_is_played_reviewed_saved_and_replayed(visit, tmp_path):
    page = visit(play_app(lobby(seed=CLASSIC_SEED)))
    press(page, "Deal")
    game, kinds = play_deal(page, "classic", CLASSIC_SEED)
    assert {"build", "raise", "capture", "trail"} <= kinds
    press(page, "Review")
    expect(page.locator(".review")).to_contain_text("of 24 moves lost")
    press(page, "Back")
    with page.expect_download() as download:
        page.locator("dialog").get_by_text("Save").click()
    download.value.save_as(tmp_path / "game.jsonl")
    press(page, "Next deal")
    expect(page.locator("#score")).to_contain_text("deal 2")

    page = visit(replay_app(list(read_records(tmp_path / "game.jsonl"))))
    start = Game("classic", CLASSIC_SEED)
    expect(page.locator("#status")).to_contain_text("Move 0 of 48")
    assert shown(page, ".hand") == set(start.hands[0])
    page.get_by_label("Show all hands").check()
    assert shown(page, ".hand") == {*start.hands[0], *start.hands[1]}
    press(page, "Forward")
    assert shown(page, ".hand") == {*start.hands[0], *start.hands[1]} - {game.history[0][1].card}
    page.keyboard.press("End")
    expect(page.locator("#status")).to_contain_text("Move 48 of 48")


def test_four_player_mzansi_on_a_phone_with_a_build_a_raise_and_a_steal(visit):
    page = visit(play_app(lobby(seed=MZANSI_SEED, opponent="random")), viewport=PHONE)
    page.get_by_label("Mzansi").check()
    page.get_by_label("4 players").check()
    page.get_by_role("combobox", name="Your partner").select_option("greedy")
    assert fits_the_width(page)
    press(page, "Deal")
    _, kinds = play_deal(page, Rules.preset("mzansi", players=4), MZANSI_SEED)
    assert {"build", "raise", "steal"} <= kinds
    expect(page.locator(".sheet thead")).to_contain_text("You & greedy")
    press(page, "Rematch")
    expect(page.locator(".south .hand .card")).to_have_count(10)


def test_a_reload_resumes_and_neither_a_double_click_nor_a_stale_tab_plays_twice(visit):
    page = visit(play_app(lobby()))
    press(page, "Deal")
    game, version = settled(page, "classic", 0)
    stale = page.context.new_page()
    stale.goto(page.url)
    move = builders_move(game)
    stale_offer = pick(stale, move)
    stale_offer.wait_for()
    pick(page, move).evaluate("offer => { offer.click(); offer.click(); }")
    game, later = settled(page, "classic", 0, version)
    stale_offer.click()
    expect(stale.locator("#notice")).to_contain_text("was not played")
    page.reload()
    for tab in (page, stale):
        assert settled(tab, "classic", 0, version)[1] == later == version + 2
        assert shown(tab, ".hand") == set(game.hands[0])


def test_the_keyboard_alone_gets_a_refusal_a_hint_and_a_move(visit):
    page = visit(play_app(lobby()), pace=0.45)
    page.get_by_role("button", name="Deal").press("Enter")
    game, version = settled(page, "classic", 0)
    for key in ["Space", *["ArrowRight"] * 4, "Space", "ArrowRight", "Space"]:
        page.keyboard.press(key)
    expect(page.locator("#felt [aria-pressed=true]")).to_have_count(3)
    expect(page.locator(".refusal").first).to_contain_text("No ")
    page.keyboard.press("Escape")
    page.keyboard.press("h")
    hint = page.locator(".hint").first
    hinted = hint.get_attribute("data-key")
    hint.press("Enter")
    page.keyboard.press(page.locator(f'.offer[data-key="{hinted}"] kbd').inner_text())
    played = settled(page, "classic", 0, version)[0].history[len(game.history)]
    assert str(played[1]) == hinted


def test_house_rules_are_checked_and_explained_and_bots_can_be_watched(visit):
    table = lobby()
    name = "<img src=x>"
    table.bots[name] = table.bots["random"]
    page = visit(play_app(table))
    page.get_by_text("House rules").click()
    page.get_by_label("Cards in a hand").fill("5")
    expect(page.locator(".problem")).to_contain_text("does not deal out evenly")
    page.get_by_label("Cards in a hand").fill("6")
    page.get_by_label("Points to win").fill("0")
    page.get_by_label("A face card without a value takes").select_option("one_or_three")
    page.get_by_label("Sweeps count in the last hand").uncheck()
    page.get_by_label("Sweeps cancel each other").check()
    press(page, "Read these rules")
    for words in ("gets 6", "one or three cards", "no sweeps in the last hand", "Sweeps cancel"):
        expect(page.locator("dialog")).to_contain_text(words)
    press(page, "Close")
    page.get_by_label("Your seat").select_option(name)
    press(page, "Deal")
    expect(page.locator(".sheet thead th")).to_have_text([name, "greedy"])
    expect(page.locator("#log li")).to_have_count(48)


def test_a_bot_that_failed_is_not_said_to_think_and_can_be_asked_again(visit):
    table, faults = lobby(), [RuntimeError("not yet")]
    greedy = table.bots["greedy"]

    def make(rules, seed):
        if faults:
            raise faults.pop()
        return greedy.make(rules, seed)

    table.bots["greedy"] = greedy._replace(make=make)
    page = visit(play_app(table))
    press(page, "Deal")
    press(page, "Dismiss")
    expect(page.locator("#status")).to_contain_text("greedy has not moved")
    press(page, "Ask again")
    assert settled(page, "classic", 0)[1] == 1
