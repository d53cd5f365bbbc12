"""The main paths in Firefox. Playwright drives only its own build of that, so Marionette does."""

import pytest

from casino_env import Game
from casino_env.play.replays import Replays
from tests.helpers.browser import missing, play_app, program, replay_app
from tests.helpers.card_table import builders_move, lobby, quick_champion, recorded, serving

try:
    from marionette_driver import By, Wait
    from marionette_driver.errors import NoSuchElementException, StaleElementException
    from marionette_driver.keys import Keys
    from marionette_driver.marionette import Marionette
except ModuleNotFoundError:
    missing('marionette-driver is not installed. Run: pip install ".[dev]"')

pytestmark = pytest.mark.slow

# Marionette turns off most of Firefox's own traffic. With no look-up of names, there is none.
PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0, "network.trr.mode": 5}


class Page:
    def __init__(self, firefox):
        self.firefox = firefox

    def find(self, selector, text=""):
        """Waits for an element that holds this text."""

        def found(firefox):
            element = firefox.find_element(By.CSS_SELECTOR, selector)
            return text in element.get_property("textContent") and element

        gone = NoSuchElementException, StaleElementException
        return Wait(self.firefox, 120, ignored_exceptions=gone).until(
            found, message=f"{selector} {text}"
        )

    def click(self, selector):
        self.find(f"{selector}:not([aria-disabled])").click()

    def hold(self, selector):
        mouse = self.firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(0, 0, origin=self.find(selector)).pointer_down().perform()

    def release(self):
        self.firefox.actions.release()

    def type(self, key):
        self.firefox.actions.sequence("key", "keyboard").send_keys(key).perform()

    def frame(self):
        """The game in the address, as the server has it."""
        script = (
            "fetch(`/api/games/${location.hash.slice(1)}`).then((r) => r.json()).then(arguments[0])"
        )
        return self.firefox.execute_async_script(script)

    def all(self, selector, attribute):
        elements = self.firefox.find_elements(By.CSS_SELECTOR, selector)
        return [element.get_attribute(attribute) for element in elements]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("firefox"))
    firefox = Marionette(
        bin=program("firefox", "firefox-esr"),
        app="fxdesktop",
        port=0,
        headless=True,
        prefs=PREFERENCES,
        workspace=folder,
        gecko_log=folder,
        startup_timeout=300,
    )
    try:
        firefox.start_session()
        firefox.set_window_rect(width=1366, height=768)
        yield Page(firefox)
    finally:
        firefox.cleanup()


def test_a_deal_is_played_to_its_score_sheet(page):
    rules = "mzansi:players=4"
    game = Game(rules, 13)
    with serving(play_app(lobby(rules, 13, "random"))) as url:
        page.firefox.navigate(url)
        page.click("#pace [value='0']")
        page.click("#setup .primary")
        version = -1
        while True:
            settled = "#game:is([data-phase=yours], [data-phase=over])"
            version = page.find(f"{settled}:not([data-version='{version}'])").get_attribute(
                "data-version"
            )
            for told in page.frame()["log"][len(game.history) :]:
                game.play(told["move"])
            if game.deal_over:
                break
            assert page.all(".hand [data-card]", "data-card") == list(game.hands[0])
            if len(game.history) < 4:
                page.click("[data-key=Hint]")
                place = page.find(".hint").rect
                page.click(".hint")
                assert page.find(".offer.hinted") and page.find(".hint").rect == place
                page.type(Keys.ESCAPE)
            else:
                page.find(".south .hand button:focus")
            move = builders_move(game)
            for key in (move.card, *move.cards, *(f"build {value}" for value in move.builds)):
                page.click(f"#felt button[data-key='{key}']")
            page.click(f".offer[data-key='{move}']")
        page.find(".sheet tfoot tr", "This deal{}{}".format(*game.deal_points))
        page.type(Keys.ESCAPE)
        page.find("#actions .primary:focus", "Rematch")


def test_a_lost_game_is_found_reviewed_and_stepped_through(page):
    games = [recorded("classic", ["greedy", "random"], deck) for deck in range(3)]
    worst = 1 + min(range(3), key=lambda n: games[n].points[1] - games[n].points[0])
    with serving(replay_app(Replays(games, make_advisor=quick_champion))) as url:
        page.firefox.navigate(url)
        page.click("[name=bot] [value=random]")
        page.find(".found", "for random")
        page.click("[data-key=sort]")
        page.click(f"tbody tr:first-child a.open[data-key='{worst}'][href$='seat=1']")
        page.click("[data-key=review]")
        page.hold("[data-key=Forward]")
        page.find(".progress", "Reviewed 24 of 24")
        page.release()
        page.find("#status", "Move 1 of")
        move = int(page.find(".mistakes a").get_attribute("data-key"))
        page.click(".mistakes a")
        page.find("#status", f"Move {move - 1} of")
        page.find(".hand .card.wanted")
        page.find("[name=seat]").send_keys(Keys.ARROW_LEFT)
        page.type(Keys.END)
        page.find("#status", "Move 48 of")
        assert page.find("[name=seat]").get_property("value") == "1"
        page.firefox.go_back()
        page.find("#status", "Move 1 of")
        assert f"#{worst}/1/1?" in page.firefox.get_url()
