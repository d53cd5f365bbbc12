"""Draws cards. Suits are shapes and the font is Pillow's own, so no system font is used."""

import functools
import math
from typing import Any

from PIL import Image, ImageDraw, ImageFont

_SCALE = 4  # Pillow does not smooth shapes, so cards are drawn large and then shrunk
_PAPER, _EDGE, _BACK, _BACK_LINES = "#fdfcf7", "#39413d", "#27497f", "#7f9fd1"
_INKS = {"S": "#17191c", "C": "#17191c", "H": "#c5202e", "D": "#c5202e"}


@functools.cache
def font(size: int) -> Any:
    return ImageFont.load_default(size)


def card_height(width: int) -> int:
    return round(width * 1.4)


@functools.lru_cache(maxsize=512)
def card_image(card: str | None, width: int) -> Image.Image:
    """A card such as "TD", or for None a card's back. Its left third is enough to read it."""
    w, h = width * _SCALE, card_height(width) * _SCALE
    image = Image.new("RGBA", (w, h))
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((0, 0, w - 1, h - 1), w * 0.1, _PAPER, _EDGE, _SCALE)
    if card is None:
        draw.rounded_rectangle((w * 0.07, w * 0.07, w * 0.93, h - w * 0.07), w * 0.06, _BACK)
        for column in range(3):
            for row in range(4):
                x, y = w * (0.26 + 0.24 * column), h * (0.2 + 0.2 * row)
                _draw_suit(draw, "D", x, y, w * 0.1, _BACK_LINES)
    else:
        rank, suit = card[0], card[1]
        ink, bold = _INKS[suit], max(1, round(w * 0.008))
        glyphs = (("1", 0.115), ("0", 0.275)) if rank == "T" else ((rank, 0.2),)
        for glyph, x in glyphs:
            face = font(round(w * (0.33 if rank == "T" else 0.36)))
            draw.text((w * x, w * 0.37), glyph, ink, face, "ms", stroke_width=bold)
        _draw_suit(draw, suit, w * 0.2, w * 0.58, w * 0.125, ink)
        _draw_suit(draw, suit, w * 0.66, h * 0.71, w * 0.25, ink)
    return image.resize((width, card_height(width)), Image.Resampling.LANCZOS)


def _draw_suit(
    draw: ImageDraw.ImageDraw, suit: str, x: float, y: float, radius: float, ink: str
) -> None:
    for outline in _outlines(suit):
        draw.polygon([(x + radius * dx, y + radius * dy) for dx, dy in outline], ink)


@functools.cache
def _outlines(suit: str) -> list[list[tuple[float, float]]]:
    """The polygons of a suit, about the origin and with a radius of about 1."""
    angles = [step * math.tau / 64 for step in range(64)]
    heart = [(math.sin(a) ** 3, _heart_depth(a)) for a in angles]
    stem = [(0.0, -0.1), (0.13, 0.7), (0.4, 1.1), (-0.4, 1.1), (-0.13, 0.7)]
    if suit == "H":
        return [heart]
    if suit == "D":
        return [[(0, -1.15), (0.85, 0), (0, 1.15), (-0.85, 0)]]
    if suit == "S":
        return [[(0.95 * dx, -0.9 * dy - 0.2) for dx, dy in heart], stem]
    leaves = [
        [(dx + 0.46 * math.cos(a), dy + 0.46 * math.sin(a)) for a in angles]
        for dx, dy in ((0, -0.6), (-0.55, 0.22), (0.55, 0.22))
    ]
    return [*leaves, [(0, -0.6), (0.55, 0.22), (-0.55, 0.22)], stem]


def _heart_depth(angle: float) -> float:
    height = sum(weight * math.cos(n * angle) for n, weight in enumerate((13, -5, -2, -1), 1))
    return -(height + 2.5) / 14.5
