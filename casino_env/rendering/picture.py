"""A table as a picture of a fixed size. This imports Pillow, so import it only to draw."""

import io
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw

from ..core.cards import RANKS
from ..notation.table import Build, Table
from .card_art import card_height, card_image, font

WIDTH, HEIGHT = 960, 640  # multiples of 16, as video encoders like
_GAP, _HEADER, _TOP_SEATS, _BOTTOM_SEAT = 10, 34, 136, 160
_FELT, _PANEL, _BAR = "#1e6a47", "#154c34", "#0e3323"
_TEXT, _FAINT, _DARK = "#f4f7f2", "#a9c7b6", "#14201a"
_SEAT_COLOURS = ("#ffd166", "#8ecbff", "#ffa8a0", "#d3b5ff")
_FAN = 0.38  # how much of a card's width shows under the next, in a build
_LABEL, _PAD = 22, 5  # of a build's frame


class _Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


def draw_table(table: Table, hands: Mapping[int, tuple[str, ...]], seat: int = 0) -> Image.Image:
    """The table from one seat, with the given hands face up. The others sit clockwise above."""
    picture = _Picture(table, hands)
    picture.header()
    others = table.rules.players - 1
    top, width = _HEADER + _GAP, (WIDTH - _GAP) // others
    for place in range(others):
        box = _Box(_GAP + place * width, top, (place + 1) * width, top + _TOP_SEATS)
        picture.seat((seat + 1 + place) % table.rules.players, box)
    own = _Box(_GAP, HEIGHT - _GAP - _BOTTOM_SEAT, WIDTH - _GAP, HEIGHT - _GAP)
    picture.seat(seat, own)
    picture.middle(_Box(_GAP, top + _TOP_SEATS + _GAP, WIDTH - _GAP, own.top - _GAP))
    return picture.image


def png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


class _Picture:
    def __init__(self, table: Table, hands: Mapping[int, tuple[str, ...]]) -> None:
        self.table, self.hands = table, hands
        self.last_moves = dict(table.history[-table.rules.players :])
        self.image = Image.new("RGB", (WIDTH, HEIGHT), _FELT)
        self.draw = ImageDraw.Draw(self.image)

    def header(self) -> None:
        table = self.table
        self.draw.rectangle((0, 0, WIDTH, _HEADER), _BAR)
        target = f" to {table.rules.target}" if table.rules.target else ""
        facts = f"score {' / '.join(map(str, table.score))}{target}      stock {table.stock_size}"
        used = self.text(facts, WIDTH - 2 * _GAP, _HEADER // 2, 16, anchor="rm")
        self.text(str(table.rules), 2 * _GAP, _HEADER // 2, 16, room=WIDTH - used - 7 * _GAP)

    def seat(self, seat: int, box: _Box) -> None:
        """A panel: who it is, their hand and pile, and their last move."""
        table, colour = self.table, _SEAT_COLOURS[seat]
        to_move = seat == table.turn and not table.deal_over
        self.draw.rounded_rectangle(box, 10, _PANEL, colour if to_move else None, 2)
        left, right, title = box.left + _GAP, box.right - _GAP, box.top + 17

        pile = table.piles[seat]
        used = self.text(f"pile {len(pile)}", right, title, 14, _FAINT, "rm")
        name = self.text(f"Seat {seat}", left, title, 17, colour) + _GAP
        notes = ["to move"] * to_move + ["dealer"] * (seat == table.dealer)
        if table.rules.partnerships:
            notes.append(f"partner {seat ^ 2}")
        room = right - used - left - name - _GAP
        self.text(", ".join(notes), left + name, title + 1, 14, _FAINT, room=room)

        top, foot = box.top + 33, box.bottom - 16
        width = int((box.bottom - 31 - top) / 1.4)
        if pile:
            self.cards(pile[:1], right - width, top, width, 0)
        else:
            place = (right - width, top, right - 1, top + card_height(width) - 1)
            self.draw.rounded_rectangle(place, 6, outline=_FELT, width=2)
        hand = self.hands.get(seat, (None,) * table.hand_sizes[seat])
        self.hand(hand, _Box(left, top, right - width - _GAP, top + card_height(width)), width)

        sweeps = f"sweeps {table.sweeps[seat]}" * (table.sweeps[seat] > 0)
        used = self.text(sweeps, right, foot, 14, _FAINT, "rm")
        self.text(str(self.last_moves.get(seat, "")), left, foot, 14, room=right - left - used - 8)

    def hand(self, cards: Sequence[str | None], box: _Box, width: int) -> None:
        """Side by side if they fit, else fanned, and smaller if a fan would hide their ranks."""
        if not cards:
            return
        room, more = box.right - box.left, len(cards) - 1
        width = min(width, int(room / (1 + _FAN * more)))
        step = min(width + 6, (room - width) / max(more, 1))
        spare = room - width - step * more
        left = box.left + min(spare, (spare + width + _GAP) / 2)  # centred on the panel, if it can
        self.cards(cards, left, (box.top + box.bottom - card_height(width)) // 2, width, step)

    def middle(self, box: _Box) -> None:
        """The builds and the loose cards, as large as will fit; or the result of the deal."""
        table = self.table
        if table.deal_points is not None:
            points = " / ".join(map(str, table.deal_points))
            y = box.top + 20 if table.table else (box.top + box.bottom) // 2
            self.text(f"The deal is over. Points: {points}", WIDTH // 2, y, 26, anchor="mm")
            box = box._replace(top=box.top + 44)
        items: list[Build | str] = [*table.builds, *table.table]
        for width in range(76, 10, -4):
            rows = _wrap(items, width, box.right - box.left)
            heights = [max(_size(item, width)[1] for item in row) + 8 for row in rows]
            widest = max((_row_width(row, width) for row in rows), default=0)
            if sum(heights) <= box.bottom - box.top and widest <= box.right - box.left:
                break
        top = (box.top + box.bottom - sum(heights) + 8) // 2
        for row, height in zip(rows, heights, strict=True):
            left = (WIDTH - _row_width(row, width)) // 2
            framed = any(isinstance(item, Build) for item in row)
            for item in row:
                if isinstance(item, Build):
                    self.build(item, left, top, width)
                else:
                    self.cards([item], left, top + framed * _PAD, width, 0)
                left += _size(item, width)[0] + 8
            top += height

    def build(self, build: Build, left: int, top: int, width: int) -> None:
        across, down = _size(build, width)
        frame = (left, top, left + across - 1, top + down - 1)
        self.draw.rounded_rectangle(frame, 8, _SEAT_COLOURS[build.owner])
        fan = _fan_width(build, width)
        self.cards(build.cards, left + (across - fan) / 2, top + _PAD, width, width * _FAN)
        y = top + down - _LABEL // 2 - 2
        self.text(_value_label(build), left + _PAD + 2, y, 18, _DARK)
        self.text(f"seat {build.owner}", left + across - _PAD - 2, y + 1, 14, _DARK, "rm")

    def cards(
        self, cards: Sequence[str | None], left: float, top: int, width: int, step: float
    ) -> None:
        for place, card in enumerate(cards):
            image = card_image(card, width)
            self.image.paste(image, (round(left + place * step), top), image)

    def text(
        self,
        text: str,
        x: int,
        y: int,
        size: int,
        colour: str = _TEXT,
        anchor: str = "lm",
        room: int = WIDTH,
    ) -> int:
        """Write a line, cut short if it is wider than `room`. Returns its width."""
        face = font(size)
        while len(text) > 3 and face.getlength(text) > room:
            text = text[:-4] + "..."
        self.draw.text((x, y), text, colour, face, anchor)
        return round(face.getlength(text))


def _value_label(build: Build) -> str:
    """The value, and for a multiple build how many groups make it."""
    groups = sum(RANKS.index(card[0]) + 1 for card in build.cards) // build.value
    return f"{build.value} x{groups}" if build.multiple else str(build.value)


def _fan_width(build: Build, width: int) -> int:
    return round(width * (1 + _FAN * (len(build.cards) - 1)))


def _size(item: Build | str, width: int) -> tuple[int, int]:
    if isinstance(item, str):
        return width, card_height(width)
    return max(_fan_width(item, width), 96) + 2 * _PAD, card_height(width) + _PAD + _LABEL + 2


def _row_width(row: Sequence[Build | str], width: int) -> int:
    return sum(_size(item, width)[0] + 8 for item in row) - 8


def _wrap(items: Sequence[Build | str], width: int, room: int) -> list[list[Build | str]]:
    rows: list[list[Build | str]] = []
    for item in items:
        if not rows or _row_width([*rows[-1], item], width) > room:
            rows.append([])
        rows[-1].append(item)
    return rows
