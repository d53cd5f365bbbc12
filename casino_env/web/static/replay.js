// Steps through recorded games.

import { api } from "./api.js";
import { closeDialog, outcome, showRules, showSheet } from "./dialogs.js";
import { $, button, el, fill, notify } from "./dom.js";
import { pause } from "./motion.js";
import { drawTable, showMove, told } from "./table.js";

export class Replay {
  #at = 0;
  #allHands = false;
  #running = false;
  #steps = 0; // counts commands, so that a newer one stops the animation of an older

  constructor(games) {
    this.games = games;
    const [game, deal] = location.hash.slice(1).split("/").map(Number);
    this.#load(game || 1, deal || 1).then(() => this.frames ?? this.#load(1, 1));
  }

  key(key) {
    const to = { ArrowLeft: this.#at - 1, ArrowRight: this.#at + 1, Home: 0, End: Infinity }[key];
    if (to !== undefined) this.#jump(to);
    return to !== undefined;
  }

  async #load(game, deal) {
    try {
      Object.assign(this, await api(`records/${game}/${deal}`), { game, deal });
    } catch (error) {
      return notify(`Game ${game}: ${error.message}`);
    }
    notify("");
    history.replaceState(null, "", `#${game}/${deal}`);
    this.#buildControls();
    this.#jump(0);
  }

  #frame(at) {
    const frame = this.frames[at];
    const seats = frame.seats.map((seat, i) => (i === 0 || this.#allHands ? seat : { ...seat, hand: null }));
    return { ...frame, seats };
  }

  #jump(to) {
    this.#steps++;
    this.#running = false;
    const from = this.#at;
    this.#at = Math.max(0, Math.min(to, this.frames.length - 1));
    if (this.#at === from + 1) this.#show(false);
    else this.#draw();
  }

  #show(announce) {
    const step = this.#steps;
    const options = { announce, stillWanted: () => step === this.#steps, draw: () => this.#draw() };
    return showMove(this.#frame(this.#at - 1), this.#frame(this.#at), options);
  }

  async #run() {
    if (this.#running) return this.#jump(this.#at);
    const step = ++this.#steps;
    this.#running = true;
    this.#draw();
    while (step === this.#steps && this.#at < this.frames.length - 1) {
      this.#at++;
      await this.#show(true);
      await pause(550);
    }
    if (step === this.#steps) this.#jump(this.#at);
  }

  #buildControls() {
    const number = (label, value, max, open) => {
      const onchange = (event) => event.target.reportValidity() && open(event.target.valueAsNumber);
      const input = el("input", { type: "number", min: 1, max, value, required: true, "data-key": label, onchange });
      return el("label", null, `${label} `, input, ` of ${max}`);
    };
    const reveal = (event) => {
      this.#allHands = event.target.checked;
      this.#draw();
    };
    const oninput = (event) => this.#jump(event.target.valueAsNumber);
    fill(
      $("actions"),
      button("Back", () => this.#jump(this.#at - 1)),
      button("Forward", () => this.#jump(this.#at + 1), ".primary"),
      button("Play", () => this.#run(), "", { id: "run" }),
      el("input", { id: "scrub", type: "range", max: this.frames.length - 1, "aria-label": "Move", oninput }),
      button("Score sheet", () => showSheet(this.frames.at(-1), button("Close", closeDialog)), "", {
        disabled: !this.frames.at(-1).result,
      }),
    );
    fill(
      $("advice"),
      el(
        "div.choices",
        null,
        number("Game", this.game, this.games, (game) => this.#load(game, 1)),
        number("Deal", this.deal, this.deals, (deal) => this.#load(this.game, deal)),
        el("label", null, el("input", { type: "checkbox", checked: this.#allHands, onchange: reveal }), " Show all hands"),
      ),
    );
    fill($("menu"), button("Rules", () => showRules(this.frames[0].rules)));
  }

  #draw() {
    const frame = this.#frame(this.#at);
    const last = this.frames.length - 1;
    const forfeit = this.#at === last && this.forfeit;
    drawTable(frame);
    $("scrub").value = this.#at;
    $("run").textContent = this.#running ? "Pause" : "Play";
    fill(
      $("status"),
      el("strong", null, `Move ${this.#at} of ${last}. `),
      this.#at > 0 && told(frame, frame.log.at(-1)),
      frame.result && ` ${outcome(frame)}.`,
      forfeit && ` ${frame.seats[forfeit.seat].name} forfeited: ${forfeit.error}`,
    );
  }
}
