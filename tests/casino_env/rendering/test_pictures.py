import io
import random

import gymnasium
import numpy as np
import pytest
from PIL import Image

from casino_agents import load
from casino_env import Game
from casino_env.rendering import picture
from tests.helpers.games import finish_deal, game_at, playout, reshuffle
from tests.helpers.tables import EVERY_TABLE

SHAPE = (640, 960, 3)


def pixels(table):
    return np.array(Image.open(io.BytesIO(table._repr_png_())))


def drawn_cards(monkeypatch, table):
    """Each card that the picture shows, None for a back, and the box that it covers."""
    drawn, draw = [], picture._Picture.cards

    def record(self, cards, left, top, width, step):
        for place, card in enumerate(cards):
            x = left + place * step
            drawn.append((card, (x, top, x + width, top + picture.card_height(width))))
        draw(self, cards, left, top, width, step)

    with monkeypatch.context() as patch:
        patch.setattr(picture._Picture, "cards", record)
        assert pixels(table).shape == SHAPE
    return drawn


def assert_complete(monkeypatch, game):
    """Every face-up card is drawn once, inside the frame, with its corner uncovered."""
    drawn = drawn_cards(monkeypatch, game)
    expected = [*game.table, *(pile[0] for pile in game.piles if pile)]
    expected += [card for cards in (*game.hands, *(b.cards for b in game.builds)) for card in cards]
    assert sorted(card for card, _ in drawn) == sorted(expected)
    for place, (_, (left, top, right, bottom)) in enumerate(drawn):
        assert left >= 0 and top >= 0 and right <= SHAPE[1] and bottom <= SHAPE[0]
        x, y = left + 0.35 * (right - left), top + 0.3 * (bottom - top)
        assert not any(a < x < c and b < y < d for _, (a, b, c, d) in drawn[place + 1 :])


@pytest.mark.parametrize("rules", EVERY_TABLE)
def test_every_card_in_play_can_be_read(rules, monkeypatch):
    positions = [game.copy() for game, _ in playout(rules, 0)]
    assert_complete(monkeypatch, max(positions, key=lambda game: len(game.builds)))


@pytest.mark.parametrize(
    "sizes", ["hand_size=1,table_size=50", "hand_size=8,table_size=36", "hand_size=26,table_size=0"]
)
def test_the_largest_tables_and_hands_fit(sizes, monkeypatch):
    assert_complete(monkeypatch, Game(f"classic:{sizes}", seed=0))


def test_a_huge_build_fits(monkeypatch):
    cards = ",".join(rank + suit for rank in "A23456789" for suit in "SHDC")
    assert_complete(monkeypatch, game_at("TS/KC", builds=f"10@0:{cards}"))


def test_a_view_shows_other_hands_face_down(monkeypatch):
    game = Game("classic:players=4", seed=0)
    cards = [card for card, _ in drawn_cards(monkeypatch, game.view(2))]
    assert cards.count(None) == 12 and set(cards) == {None, *game.hands[2], *game.table}
    view, whole = pixels(game.view(2)), pixels(game)
    reshuffle(game._games, 2, random.Random(0))
    assert np.array_equal(view, pixels(game.view(2))) and not np.array_equal(whole, pixels(game))


def test_a_builds_owner_and_the_result_are_shown():
    owners = [pixels(game_at("8S/8H", builds=f"8@{seat}:3D,5H")) for seat in (0, 1)]
    assert not np.array_equal(*owners)
    game = Game(seed=0)
    finish_deal(game, load("greedy"))
    middle = pixels(game)[200:450].reshape(-1, 3)
    assert not game.table and len(np.unique(middle, axis=0)) > 1


def test_environments_draw_the_learners_view():
    options = {"seat": 1, "render_mode": "rgb_array"}
    env = gymnasium.make("casino_env:Casino-v0", **options)
    envs = gymnasium.make_vec("casino_env:Casino-v0", 2, **options)
    env.reset(seed=1), envs.reset(seed=0)
    frame = env.render()
    assert frame.dtype == np.uint8 and np.array_equal(frame, pixels(env.unwrapped.view()))
    assert np.array_equal(frame, envs.render()[1])
