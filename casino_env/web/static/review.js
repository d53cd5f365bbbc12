// The champion's review of one seat in one deal: asked for move by move, and drawn as it comes.

import { api } from "./api.js";
import { words } from "./cards.js";
import { el } from "./dom.js";
import { lost, outlookInWords, signed } from "./numbers.js";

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

  /** Whether the moves are judged by the chance of winning the match. */
  get #forWin() {
    return [...this.verdicts.values()].some(({ chance }) => chance !== null);
  }

  /** The numbers of the moves that lost most, worst first. */
  get worst() {
    const mistakes = [...this.verdicts].filter(([, verdict]) => verdict.better);
    return mistakes.sort(([, a], [, b]) => b.chance_lost - a.chance_lost || b.loss - a.loss).slice(0, WORST).map(([number]) => number);
  }

  /** `link(at)` is the address of the position after so many moves. */
  draw(at, link) {
    if (!this.moves.length) return el("p.muted", null, "This seat made no move in this deal.");
    const sum = (key) => [...this.verdicts.values()].reduce((total, verdict) => total + verdict[key], 0);
    const inAll = this.#forWin ? `${(100 * sum("chance_lost")).toFixed(0)}% in the chance of winning` : `${sum("loss").toFixed(1)} points`;
    const progress = `Reviewed ${this.verdicts.size} of ${this.moves.length} moves`;
    const mistake = (number) =>
      el(
        "a.item.worst",
        { href: link(number - 1), "data-key": number, "aria-current": at === number - 1 && "step" },
        el("span.number", null, number),
        el("span.told", null, words(this.last.log[number - 1].words)),
        el("b.loss", null, lost(this.verdicts.get(number))),
      );
    return [
      el(
        "p.progress",
        { role: "status" },
        this.done ? `${progress}: they lost about ${inAll}.` : `${progress}…`,
        !this.done && el("progress", { max: this.moves.length, value: this.verdicts.size, "aria-label": "Review" }),
      ),
      this.#graph(at, link),
      // The order changes until the last verdict is in, and a link must not move under the pointer.
      this.done && el("div.mistakes", null, this.worst.length ? this.worst.map(mistake) : el("p.muted", null, "No move lost much.")),
    ];
  }

  /** Where the graph ends, if that is known: the deal's margin, or how the match ended. */
  get #outcome() {
    const { result, seats } = this.last;
    if (!result) return null;
    if (this.#forWin) return result.winner === null ? null : 100 * (result.winner === seats[this.seat].side);
    const own = result.points[seats[this.seat].side];
    return own - (result.points.reduce((sum, points) => sum + points) - own) / (result.points.length - 1);
  }

  #graph(at, link) {
    const { verdicts, worst } = this;
    const length = this.last.log.length;
    const end = this.done ? this.#outcome : null;
    const forWin = this.#forWin;
    /** The heights of the move that was played, and of the best one. */
    const heights = ({ margin, loss, chance, chance_lost }) => (forWin ? [100 * chance, 100 * (chance + chance_lost)] : [margin, margin + loss]);
    const all = [end, ...[...verdicts.values()].flatMap(heights)];
    const [low, even, high] = forWin ? [0, 50, 100] : [Math.floor(Math.min(-1, ...all)), 0, Math.ceil(Math.max(1, ...all))];
    const x = (moves) => LEFT + ((WIDTH - LEFT - EDGE) * moves) / length;
    const y = (value) => EDGE + ((HEIGHT - EDGE - FOOT) * (high - value)) / (high - low);
    const line = (name, x1, y1, x2, y2) => el(`svg:line.${name}`, { x1, y1, x2, y2 });
    const level = (value) => [
      line(value === even ? "zero" : "level", LEFT, y(value), WIDTH - EDGE, y(value)),
      (value === even || Math.abs(y(value) - y(even)) > 10) &&
        el("svg:text", { x: LEFT - 5, y: y(value) + 4, "text-anchor": "end" }, forWin ? value : signed(value, 0)),
    ];
    const points = [...verdicts].map(([number, verdict]) => [x(number - 1), y(heights(verdict)[0])]);
    const reach = (x(this.last.seats.length) - x(0)) / 2;
    const point = ([number, verdict]) => {
      const [cx, cy, top] = [x(number - 1), ...heights(verdict).map(y)];
      return el(
        `svg:a.point${worst.includes(number) ? ".worst" : verdict.better ? ".slip" : ""}`,
        { href: link(number - 1), "data-key": number, tabindex: -1 },
        el("svg:title", null, `Move ${number}: ${outlookInWords(verdict)} (${lost(verdict, " points")})`),
        el("svg:rect", { x: cx - reach, width: 2 * reach, height: HEIGHT - FOOT }),
        line("drop", cx, top, cx, cy),
        el("svg:circle", { cx, cy, r: worst.includes(number) ? 4.5 : 2.2 }),
      );
    };
    return el(
      "svg.graph",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `The ${forWin ? "chance of winning" : "expected margin"} after each move of this seat` },
      [low, even, high].map(level),
      line("now", x(at), 0, x(at), HEIGHT - FOOT + 5),
      el("svg:polyline", { points: [...points, ...(end === null ? [] : [[x(length), y(end)]])].join(" ") }),
      [...verdicts].map(point),
      el("svg:text", { x: LEFT, y: HEIGHT - 4 }, "1"),
      el("svg:text", { x: x(length / 2), y: HEIGHT - 4, "text-anchor": "middle" }, `${forWin ? "% to win the match" : "expected margin"}, by move`),
      el("svg:text", { x: x(length), y: HEIGHT - 4, "text-anchor": "end" }, length),
    );
  }
}
