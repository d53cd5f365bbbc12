// The champion's review of one seat in one deal: asked for move by move, and drawn as it comes.

import { api } from "./api.js";
import { words } from "./cards.js";
import { el } from "./dom.js";
import { signed } from "./numbers.js";

const WORST = 3;
const [WIDTH, HEIGHT, LEFT, EDGE, FOOT] = [280, 130, 28, 9, 22]; // the graph, and its margins

export class Review {
  verdicts = new Map(); // by the number of the move
  error = null;
  #running = false;

  /** `path` is the deal's, and `last` its last frame. */
  constructor(path, last, seat) {
    Object.assign(this, { path, last, seat });
    this.moves = last.log.flatMap((move, i) => (move.seat === seat ? [i + 1] : []));
  }

  get done() {
    return this.verdicts.size === this.moves.length;
  }

  /** Goes on from where it stopped, for as long as it is wanted. */
  async run(stillWanted, progressed) {
    if (this.#running) return;
    this.#running = true;
    this.error = null;
    while (!this.done && !this.error && stillWanted()) {
      const number = this.moves[this.verdicts.size];
      await api(`${this.path}/${number}/verdict`).then(
        (verdict) => this.verdicts.set(number, verdict),
        (error) => (this.error = error),
      );
      if (stillWanted()) progressed();
    }
    this.#running = false;
  }

  /** The numbers of the moves that lost most, worst first. */
  get worst() {
    const mistakes = [...this.verdicts].filter(([, verdict]) => verdict.better);
    return mistakes.sort(([, a], [, b]) => b.loss - a.loss).slice(0, WORST).map(([number]) => number);
  }

  /** `link(at)` is the address of the position after so many moves. */
  draw(at, link) {
    if (!this.moves.length) return el("p.muted", null, "This seat made no move in this deal.");
    const lost = [...this.verdicts.values()].reduce((sum, { loss }) => sum + loss, 0);
    const progress = `Reviewed ${this.verdicts.size} of ${this.moves.length} moves`;
    const mistake = (number) =>
      el(
        "a.item.worst",
        { href: link(number - 1), "data-key": number, "aria-current": at === number - 1 && "step" },
        el("span.number", null, number),
        el("span.told", null, words(this.last.log[number - 1].words)),
        el("b.loss", null, signed(-this.verdicts.get(number).loss)),
      );
    return [
      el(
        "p.progress",
        { role: "status" },
        this.done ? `${progress}: they lost about ${lost.toFixed(1)} points.` : `${progress}…`,
        !this.done && el("progress", { max: this.moves.length, value: this.verdicts.size, "aria-label": "Review" }),
      ),
      this.#graph(at, link),
      // The order changes until the last verdict is in, and a link must not move under the pointer.
      this.done && el("div.mistakes", null, this.worst.length ? this.worst.map(mistake) : el("p.muted", null, "No move lost half a point.")),
    ];
  }

  /** The margin that the deal ended with, unless it was forfeited. */
  get #outcome() {
    const { result, seats } = this.last;
    if (!result) return null;
    const own = result.points[seats[this.seat].side];
    return own - (result.points.reduce((sum, points) => sum + points) - own) / (result.points.length - 1);
  }

  #graph(at, link) {
    const { verdicts, worst } = this;
    const length = this.last.log.length;
    const end = this.done ? this.#outcome : null;
    const margins = [0, end, ...[...verdicts.values()].flatMap(({ margin, loss }) => [margin, margin + loss])];
    const [low, high] = [Math.floor(Math.min(-1, ...margins)), Math.ceil(Math.max(1, ...margins))];
    const x = (moves) => LEFT + ((WIDTH - LEFT - EDGE) * moves) / length;
    const y = (margin) => EDGE + ((HEIGHT - EDGE - FOOT) * (high - margin)) / (high - low);
    const line = (name, x1, y1, x2, y2) => el(`svg:line.${name}`, { x1, y1, x2, y2 });
    const level = (margin) => [
      line(margin ? "level" : "zero", LEFT, y(margin), WIDTH - EDGE, y(margin)),
      (margin === 0 || Math.abs(y(margin) - y(0)) > 10) && el("svg:text", { x: LEFT - 5, y: y(margin) + 4, "text-anchor": "end" }, signed(margin, 0)),
    ];
    const points = [...verdicts].map(([number, { margin }]) => [x(number - 1), y(margin)]);
    const reach = (x(this.last.seats.length) - x(0)) / 2;
    const point = ([number, { margin, loss, better }]) => {
      const [cx, cy] = [x(number - 1), y(margin)];
      return el(
        `svg:a.point${worst.includes(number) ? ".worst" : better ? ".slip" : ""}`,
        { href: link(number - 1), "data-key": number, tabindex: -1 },
        el("svg:title", null, `Move ${number}: margin ${signed(margin)}, lost ${loss.toFixed(1)}`),
        el("svg:rect", { x: cx - reach, width: 2 * reach, height: HEIGHT - FOOT }),
        line("drop", cx, y(margin + loss), cx, cy),
        el("svg:circle", { cx, cy, r: worst.includes(number) ? 4.5 : 2.2 }),
      );
    };
    return el(
      "svg.graph",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "The expected margin after each move of this seat" },
      [low, 0, high].map(level),
      line("now", x(at), 0, x(at), HEIGHT - FOOT + 5),
      el("svg:polyline", { points: [...points, ...(end === null ? [] : [[x(length), y(end)]])].join(" ") }),
      [...verdicts].map(point),
      el("svg:text", { x: LEFT, y: HEIGHT - 4 }, "1"),
      el("svg:text", { x: x(length / 2), y: HEIGHT - 4, "text-anchor": "middle" }, "expected margin, by move"),
      el("svg:text", { x: x(length), y: HEIGHT - 4, "text-anchor": "end" }, length),
    );
  }
}
