// Draws one frame: the seats, the cards between them, the score and the moves so far.

import { back, build, card, words } from "./cards.js";
import { $, el, fill } from "./dom.js";
import { glide, pace, pause } from "./motion.js";

const PLACES = { 2: ["south", "north"], 3: ["south", "west", "east"], 4: ["south", "west", "north", "east"] };
const CROWDED = 12;

/** A `selection` makes cards clickable. `playing` is a move shown on its way, before it lands. */
export function drawTable(frame, { selection, playing } = {}) {
  const felt = $("felt");
  felt.className = `players-${frame.seats.length}`;
  const seats = frame.seats.map((_, number) => seat(frame, number, selection, playing));
  fill(felt, seats[0], centre(frame, selection, playing), seats.slice(1));
  for (const name of playing?.cards ?? []) felt.querySelector(`[data-card="${name}"]`)?.classList.add("wanted");
  for (const value of playing?.builds ?? []) felt.querySelector(`[data-build="${value}"]`)?.classList.add("wanted");
  fill($("score"), score(frame));
  const log = playing ? [...frame.log, playing] : frame.log;
  fill($("log"), log.map((move) => el("li", null, told(frame, move))).reverse());
}

/** Show the move between two frames: the card and what it is after, and then where they all go. */
export async function showMove(before, after, { announce, stillWanted, draw }) {
  const move = after.log.at(-1);
  const at = `[data-seat="${move.seat}"]`;
  if (announce && pace()) {
    glide($("felt"), () => drawTable(before, { playing: move }), `${at} .hand`);
    fill($("status"), told(after, move));
    await pause(move.kind === "trail" ? 650 : 1400);
    if (!stillWanted()) return;
  }
  const leftovers = after.result && move.kind !== "capture" ? after.result.last_capture : null;
  glide($("felt"), draw, ".stock", `[data-seat="${leftovers ?? move.seat}"] .pile .card`);
}

export function told(frame, move) {
  return [el("b", null, frame.seats[move.seat].name), " ", words(move.words), ".", move.sweep && el("em.sweep", null, "Sweep!")];
}

function seat(frame, number, selection, playing) {
  const { name, player, side, hand, hand_size, sweeps } = frame.seats[number];
  const size = hand_size - (playing?.seat === number);
  const cards = hand
    ? hand.filter((c) => c !== playing?.card).map((c) => card(c, number === 0 && selection?.hand(c), " in hand"))
    : Array.from({ length: size }, back);
  const ours = side === frame.seats[0].side;
  const notes = [
    number > 0 && ours && "partner",
    frame.dealer === number && "dealer",
    sweeps > 0 && `${sweeps} sweep${sweeps > 1 ? "s" : ""}`,
  ].filter(Boolean);
  const agent = player !== name && el("span.name", { title: player }, player);
  const classes = `.${PLACES[frame.seats.length][number]}${ours ? ".ours" : ""}${frame.turn === number ? ".to-move" : ""}`;
  return el(
    `div.seat${classes}`,
    { "data-seat": number, role: "group", "aria-label": name },
    el("div.plate", null, el("b.name", { title: name }, name), agent, el("small", null, notes.join(" · "))),
    el(`div.hand${hand ? ".open" : ""}${size > 6 ? ".long" : ""}`, { role: "group", "aria-label": `${size} in hand` }, cards),
    pile(frame.seats[number], !ours && selection),
  );
}

function pile({ name, pile_size, pile_top }, selection) {
  const hidden = pile_size ? back() : el("span.card.empty");
  const top = pile_top ? card(pile_top, selection && selection.table(pile_top), ` on the pile of ${name}`) : hidden;
  return el("div.pile", null, top, el("small", null, `${pile_size} won`));
}

function centre(frame, selection, playing) {
  const builds = frame.builds.map((b) => {
    const owner = frame.seats[b.owner];
    return build(b, owner.name, owner.side === frame.seats[0].side, selection?.build(b.value));
  });
  const loose = frame.table.map((name) => card(name, selection?.table(name), " on the table"));
  const played = playing && el("span.played", null, card(playing.card));
  const room = loose.length + frame.builds.reduce((sum, b) => sum + 1 + b.cards.length / 3, 0);
  const stock = frame.stock ? `${frame.stock} to deal` : frame.result ? "" : "last hand";
  return el(
    `div.centre${room > CROWDED ? ".crowded" : ""}`,
    { role: "group", "aria-label": "On the table" },
    el("div.stock", null, frame.stock > 0 && back(), el("small", null, stock)),
    el("div.spread", null, builds, loose, played, !room && !played && el("span.bare", null, "The table is empty")),
  );
}

function score({ sides, score, rules, deal }) {
  const side = (name, i) =>
    el(i ? "span.side" : "span.side.ours", null, el("span.name", { title: name }, name), el("b", null, score[i]));
  return [sides.map(side), el("small", null, rules.target ? `deal ${deal}, to ${rules.target}` : "one deal")];
}
