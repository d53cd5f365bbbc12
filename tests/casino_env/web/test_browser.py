"""Playing at the card table, in real Chromium."""

import pytest

from casino_agents.arena.records import read_records
from casino_env import Game, Rules
from casino_env.play.phrases import move_kind
from tests.helpers.browser import (
    BOTH_SIZES,
    PHONE,
    button,
    expect,
    fits_the_width,
    hold,
    play_app,
    press,
    replay_app,
    shown,
    unreadable,
)
from tests.helpers.card_table import builders_move, lobby

pytestmark = pytest.mark.slow

CLASSIC_SEED, MZANSI_SEED = 10, 13  # in which the player gets to make each kind of move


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
        press(page, page.locator(f'button[data-card="{card}"]'))
    for value in move.builds:
        press(page, page.locator(f'button[data-build="{value}"]'))
    return page.locator(f'.offer[data-key="{move}"]')


def play_deal(page, rules, seed):
    kinds = set()
    game, version = settled(page, rules, seed)
    while not game.deal_over:
        assert shown(page, ".hand") == set(game.hands[0]) and fits_the_width(page)
        assert shown(page, ".spread") == set(game.table).union(*(b.cards for b in game.builds))
        assert shown(page, ".pile") == {p[0] for p in game.piles if p and game.rules.stealing}
        move = builders_move(game)
        kinds.add(move_kind(game, move))
        offer = pick(page, move)
        assert not unreadable(page)
        press(page, offer)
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
    press(page, "Last deal")
    expect(page.locator("#dialog-title")).to_have_text("Deal 1 is over")
    press(page, "Review")
    expect(page.locator(".review")).to_contain_text("of 24 moves lost")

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


def test_a_small_deck_is_chosen_explained_and_played(visit):
    page = visit(play_app(lobby(seed=3)), size=PHONE)
    page.get_by_label("Mini 10").check()
    press(page, "Read these rules")
    expect(page.locator("dialog")).to_contain_text("10 cards, ace to five of spades and diamonds")
    press(page, "Close")
    press(page, "Deal")
    play_deal(page, "mini10", 3)
    expect(page.locator(".sheet")).not_to_contain_text("Big casino")


def test_four_player_mzansi_on_a_phone_with_a_build_a_raise_and_a_steal(visit):
    page = visit(play_app(lobby(seed=MZANSI_SEED, opponent="random")), size=PHONE)
    page.get_by_label("Mzansi").check()
    page.get_by_label("4 players").check()
    page.get_by_role("combobox", name="Your partner").select_option("greedy")
    assert fits_the_width(page)
    press(page, "Deal")  # at the foot of a form that has to be scrolled
    page.locator("#felt .seat").first.wait_for()
    assert page.evaluate("scrollY") == 0
    _, kinds = play_deal(page, Rules.preset("mzansi", players=4), MZANSI_SEED)
    assert {"build", "raise", "steal"} <= kinds
    expect(page.locator(".sheet thead th")).to_have_text(["You & greedy", "random (West & East)"])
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
    press(stale, stale.locator(".south .hand button").first)
    expect(stale.locator("#notice")).to_be_hidden()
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
    expect(page.locator(".offer.hinted").first).to_have_attribute("data-key", hinted)
    expect(hint).to_be_focused()
    expect(page.locator("#keys")).to_be_in_viewport()
    expect(page.locator("#keys")).to_contain_text("H hint")
    page.keyboard.press(page.locator(".offer.hinted kbd").first.inner_text())
    played = settled(page, "classic", 0, version)[0].history[len(game.history)]
    assert str(played[1]) == hinted
    expect(page.locator(".south .hand button").first).to_be_focused()


def test_a_move_that_is_sent_again_after_a_lost_answer_counts_as_played(visit):
    page = visit(play_app(lobby()))
    press(page, "Deal")
    game, version = settled(page, "classic", 0)
    page.route("**/move", lambda route: (route.fetch(), route.abort()), times=1)
    pick(page, builders_move(game)).click()
    expect(page.locator("#notice")).to_contain_text("does not answer")
    page.evaluate(
        """() => {
            window.notices = [];
            const notice = document.getElementById("notice");
            new MutationObserver(() => notices.push(notice.textContent))
                .observe(notice, { childList: true, subtree: true, characterData: true });
        }"""
    )
    press(page, "Try again")
    assert settled(page, "classic", 0, version)[1] == version + 2
    assert page.evaluate("notices") == [""]


@BOTH_SIZES
def test_a_card_that_is_held_while_the_hints_arrive_is_picked(visit, size):
    page, asked = visit(play_app(lobby()), size=size), []
    press(page, "Deal")
    settled(page, "classic", 0)
    page.route("**/hint", lambda route: asked.append(route))
    press(page, "Hint")
    card = page.locator(".south .hand button").first
    with hold(page, card):
        asked.pop().continue_()
        expect(page.locator(".hint").first).to_be_visible()
    expect(card).to_have_attribute("aria-pressed", "true")


def test_house_rules_outlast_a_change_of_preset_until_they_are_reset(visit):
    page = visit(play_app(lobby("classic:sweep_points=2")), size=PHONE)
    page.get_by_text("House rules", exact=True).tap()
    target = page.get_by_label("Points to win")
    target.fill("")
    expect(page.locator(".problem")).to_have_text(
        "“Points to win (0: one deal)” needs a whole number."
    )
    target.press_sequentially("11")
    expect(page.locator(".problem")).to_be_hidden()
    page.get_by_label("Royal").tap()
    expect(page.locator(".house p")).to_have_text(
        "Royal, with your house rules. Points for a sweep: 2. Points to win (0: one deal): 11."
    )
    expect(page.get_by_label("J, Q, K count")).to_be_checked()
    expect(target).to_have_value("11")
    press(page, "Reset")
    expect(target).to_have_value("21")
    expect(button(page, "Reset")).to_be_disabled()
