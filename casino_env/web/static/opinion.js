// What a model makes of the position on the table.

import { api, query } from "./api.js";
import { words } from "./cards.js";
import { el } from "./dom.js";
import { percent, signed } from "./numbers.js";

export class Opinion {
  #wanted = null; // the path of the question
  #answer = null;
  #asking = false;

  constructor(answered) {
    this.answered = answered;
  }

  /** One question is out at a time, so positions that are only stepped through cost nothing. */
  async ask(move, model) {
    const path = move && model ? `${move}/opinion${query({ model })}` : null;
    if (path === this.#wanted && !this.#answer?.failed) return;
    this.#wanted = path;
    this.#answer = null;
    if (this.#asking) return;
    this.#asking = true;
    while (this.#wanted && !this.#answer) {
      const asked = this.#wanted;
      const answer = await api(asked).catch((error) => ({ moves: [], note: error.message, failed: true }));
      if (asked === this.#wanted) this.#answer = answer;
    }
    this.#asking = false;
    if (this.#answer) this.answered();
  }

  /** `show(move)` puts a move on the table, and `shown` is the one that is there. */
  draw(played, shown, show) {
    if (!this.#wanted) return el("p.muted", null, "Nobody is to move.");
    if (!this.#answer) return el("p.muted", null, "Asking…");
    const { moves, note } = this.#answer;
    const row = (move) =>
      el(
        "button.item.opinion",
        { type: "button", "data-key": move.move, "aria-pressed": String(move.move === shown?.move), onclick: () => show(move) },
        el("span.told", null, words(move.words), move.move === played.move && el("em.note", null, "played")),
        move.probability !== null && el("span.figure", null, `${(100 * move.probability).toFixed(1)}%`),
        move.chance !== null && el("b.figure", null, percent(move.chance)),
        move.margin !== null && el("b.figure", null, signed(move.margin)),
      );
    const has = (key) => moves.some((move) => move[key] !== null);
    const columns = [has("probability") && "probability", has("chance") && "to win", has("margin") && (has("chance") ? "margin" : "expected margin")].filter(Boolean);
    return [el("p.columns", null, columns.join(" · ")), el("div.opinions", null, moves.map(row)), note && el("p.muted", null, note)];
  }
}
