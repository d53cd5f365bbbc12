// Draws one frame: the seats, the cards between them, and the score.

import { back, build, card, words } from "./cards.js";
import { $, el, fill } from "./dom.js";
import { glide, pace, pause } from "./motion.js";

// The sizes to try for the cards on the table and for those in hands, until all of them fit.
const SCALES = [[1, 1], [0.85, 1], [0.7, 1], [0.7, 0.9], [0.58, 0.9], [0.58, 0.78], [0.5, 0.7]];
let fitted = null; // what the present sizes were found for

/**
 * A `selection` makes cards buttons. `playing` is a move shown on its way, before it lands, and
 * `marked` one whose cards stand out where they are.
 */
export function drawTable(frame, { selection, playing, marked = playing } = {}) {
  const felt = $("felt");
  const open = frame.seats.slice(1).some((seat) => seat.hand);
  felt.className = `players-${frame.seats.length}${open ? " open" : ""}`;
  const seats = frame.seats.map((_, number) => seat(frame, number, selection, playing));
  fill(felt, seats[0], centre(frame, selection, playing), seats.slice(1));
  const mark = (selector) => felt.querySelector(selector)?.classList.add("wanted");
  for (const name of marked ? [marked.card, ...marked.cards] : []) mark(`[data-card="${name}"]`);
  for (const value of marked?.builds ?? []) mark(`[data-build="${value}"]`);
  fill($("score"), score(frame));
  fit();
}

function fit() {
  const felt = $("felt");
  const contents = `${innerWidth} ${innerHeight} ${document.body.dataset.screen} ${felt.textContent}`;
  if (contents === fitted) return;
  fitted = contents;
  for (const [table, hands] of SCALES) {
    felt.style.setProperty("--table-scale", table);
    felt.style.setProperty("--hand-scale", hands);
    if (felt.offsetHeight <= parseFloat(getComputedStyle(felt).minHeight) + 1) break;
  }
}
addEventListener("resize", fit);

/** Show the move between two frames: the card and what it is after, and then where they all go. */
export async function showMove(before, after, { announce, stillWanted, draw, selection, hurry }) {
  const move = after.log.at(-1);
  const at = `[data-seat="${move.seat}"]`;
  if (announce && pace()) {
    glide($("felt"), () => drawTable(before, { playing: move, selection }), `${at} .hand`);
    announce(told(after, move));
    await pause(move.kind === "trail" ? 650 : 1400, hurry);
    if (!stillWanted()) return;
  }
  const leftovers = after.result && move.kind !== "capture" ? after.result.last_capture : null;
  glide($("felt"), draw, ".stock", `[data-seat="${leftovers ?? move.seat}"] .pile .card`);
}

export function told(frame, move) {
  const { name, short } = frame.seats[move.seat];
  return [el("b", { title: name }, short), " ", words(move.words), ".", move.sweep && el("em.sweep", null, "Sweep!")];
}

function seat(frame, number, selection, playing) {
  const { name, player, plate, place, side, hand, hand_size, sweeps } = frame.seats[number];
  const size = hand_size - (playing?.seat === number);
  const cards = hand
    ? hand.filter((c) => c !== playing?.card).map((c) => card(c, number === 0 && selection?.hand(c), " in hand"))
    : Array.from({ length: size }, back);
  const ours = side === frame.seats[0].side;
  const notes = [
    player !== name && place,
    number > 0 && ours && frame.your_turn !== undefined && "partner",
    frame.dealer === number && "dealer",
    sweeps > 0 && `${sweeps} sweep${sweeps > 1 ? "s" : ""}`,
  ].filter(Boolean);
  const classes = `.${place.toLowerCase()}${ours ? ".ours" : ""}${frame.turn === number ? ".to-move" : ""}`;
  return el(
    `div.seat${classes}`,
    { "data-seat": number, role: "group", "aria-label": name },
    el("div.plate", null, el("b.name", { title: player }, plate), el("small", null, notes.join(" · "))),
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
    return build(b, owner, owner.side === frame.seats[0].side, selection?.build(b.value));
  });
  const loose = frame.table.map((name) => card(name, selection?.table(name), " on the table"));
  const played = playing && el("span.played", null, card(playing.card));
  const bare = !builds.length && !loose.length && !played;
  const stock = frame.stock ? `${frame.stock} to deal` : frame.result ? "" : "last hand";
  return el(
    "div.centre",
    { role: "group", "aria-label": "On the table" },
    el("div.stock", null, frame.stock > 0 && back(), el("small", null, stock)),
    el("div.spread", null, builds, loose, played, bare && el("span.bare", null, "The table is empty")),
  );
}

/** Each side's total with the points that it has won so far in this deal, and the score before it. */
function score({ sides, short_sides, score, points, turn, rules, deal }) {
  const before = turn === null ? score.map((total, i) => total - points[i]) : score;
  const side = (name, i) =>
    el(
      i ? "span.side" : "span.side.ours",
      null,
      el("span.name", { title: name }, short_sides[i]),
      el(
        "span.total",
        null,
        el("b", null, before[i] + points[i]),
        deal > 1 && el("small", { title: "Before this deal, and in it" }, `${before[i]}+${points[i]}`),
      ),
    );
  const stage = rules.target ? [el("span", null, `deal ${deal},`), " ", el("span", null, `to ${rules.target}`)] : "one deal";
  return [sides.map(side), el("small.stage", null, stage)];
}
