// Draws cards and builds.

import { clickable, el } from "./dom.js";

const SYMBOLS = { S: "♠", H: "♥", D: "♦", C: "♣" };
const SUITS = { S: "spades", H: "hearts", D: "diamonds", C: "clubs" };
const RANKS = { A: "ace", T: "10", J: "jack", Q: "queen", K: "king" };
const COURT = { J: "♞", Q: "♛", K: "♚" };
const AS_TEXT = "\ufe0e"; // or phones draw suits as emoji

// Where the pips go, in percent of the card's middle.
const sides = (...rows) => rows.flatMap((y) => [[0, y], [100, y]]);
const middle = (...rows) => rows.map((y) => [50, y]);
const PIPS = {
  2: middle(0, 100),
  3: middle(0, 50, 100),
  4: sides(0, 100),
  5: [...sides(0, 100), ...middle(50)],
  6: sides(0, 50, 100),
  7: [...sides(0, 50, 100), ...middle(25)],
  8: [...sides(0, 50, 100), ...middle(25, 75)],
  9: [...sides(0, 33, 67, 100), ...middle(50)],
  T: [...sides(0, 33, 67, 100), ...middle(17, 83)],
};

export const cardName = ([rank, suit]) => `${RANKS[rank] ?? rank} of ${SUITS[suit]}`;

const pip = (symbol, [x, y]) => el(y > 50 ? "i.turned" : "i", { style: { left: `${x}%`, top: `${y}%` } }, symbol);

/** The attributes of something that can be picked, or else of a picture. */
function pickable(key, label, pick) {
  if (!pick) return { role: "img", "aria-label": label, "data-key": key };
  const takeable = pick.takeable && { "data-takeable": true, title: "Your card can take this" };
  return { type: "button", "aria-label": label, "aria-pressed": String(pick.on), "data-key": key, ...takeable, ...clickable(pick.toggle) };
}

export function card(name, pick, place = "") {
  const [rank, suit] = name;
  const symbol = SYMBOLS[suit] + AS_TEXT;
  const index = (classes) => el(`span.index${classes}`, null, el("b", null, rank.replace("T", "10")), symbol);
  return el(
    `${pick ? "button" : "span"}.card.suit-${suit}`,
    { "data-card": name, ...pickable(name, cardName(name) + place, pick) },
    index(""),
    rank in PIPS && el("span.pips", null, PIPS[rank].map((at) => pip(symbol, at))),
    el(rank in COURT ? "span.emblem.court" : "span.emblem", null, rank in COURT ? COURT[rank] + AS_TEXT : symbol),
    index(".turned"),
  );
}

export const back = () => el("span.card.back");

export function build({ value, cards, multiple }, { name, player, short, place }, ours, pick) {
  const label = `${multiple ? "multiple " : ""}build of ${value}, owner ${name}: ${cards.map(cardName).join(", ")}`;
  return el(
    `${pick ? "button" : "span"}.build${ours ? ".ours" : ""}`,
    { "data-build": value, ...pickable(`build ${value}`, label, pick) },
    el("span.fan", null, cards.map((held) => card(held))),
    el("span.tag", null, el("b", null, multiple ? `${value}s` : value), el("span.name", null, name === player ? short : place)),
  );
}

/** A sentence, with the cards in it marked. */
export function words(text) {
  const mark = (part) => el(/[♥♦]/.test(part) ? "span.chip.red" : "span.chip", null, part + AS_TEXT);
  return text.split(/((?:10|[2-9AJQK])[♠♥♦♣])/).map((part, i) => (i % 2 ? mark(part) : part));
}
