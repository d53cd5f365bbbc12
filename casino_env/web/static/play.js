// A game in progress: the player's turn, the bots' turns, and what follows a deal.

import { api } from "./api.js";
import { words } from "./cards.js";
import { closeDialog, outcome, showReview, showRules, showSheet } from "./dialogs.js";
import { $, button, el, fill, notify } from "./dom.js";
import { glide, pause } from "./motion.js";
import { Selection } from "./selection.js";
import { drawTable, showMove, told } from "./table.js";

export class Play {
  #selection = new Selection(() => this.#picked());
  #offers = null; // for the selection, once the server has answered
  #hints = null;
  #questions = 0;
  #busy = false;
  #paused = false;
  #failed = false; // the last change that was asked for
  #closed = false;

  constructor(frame) {
    this.#arrive(frame);
    this.#goOn();
  }

  close() {
    this.#closed = true;
  }

  /** Returns whether the key meant something. */
  key(key) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const offer = /^[1-9]$/.test(key) && this.#offers?.moves[key - 1];
    if (!this.#mayMove) return false;
    if (offer) this.#send("move", { move: offer.move });
    else if (key === "Escape") this.#pick();
    else if (key.toLowerCase() === "h") this.#hint();
    else if (step) {
      const cards = [...$("felt").querySelectorAll("button")];
      const at = cards.indexOf(document.activeElement);
      cards.at(at < 0 ? 0 : (at + step) % cards.length).focus();
    } else return false;
    return true;
  }

  get #mayMove() {
    return this.frame.your_turn && !this.#busy;
  }

  #ask(what, body) {
    return api(`games/${this.frame.id}/${what}`, { version: this.frame.version, ...body });
  }

  /** Take a frame that does not follow by one move. */
  #arrive(frame) {
    this.#adopt(frame);
    glide($("felt"), () => this.#draw(), ".stock");
  }

  #adopt(frame) {
    this.frame = frame;
    this.#selection.set();
    this.#offers = this.#hints = null;
  }

  /** Ask for one change to the game, and show it. */
  async #send(what, body) {
    if (this.#busy || this.#closed) return;
    this.#busy = true;
    this.#failed = false;
    notify("");
    this.#drawControls();
    try {
      const before = this.frame;
      const after = await this.#ask(what, body).catch((error) => {
        if (error.status !== 409) throw error;
        if (what === "move") notify("The game had moved on in another tab, so that move was not played.");
        return api(`games/${before.id}`).then((frame) => ({ ...frame, jumped: true }));
      });
      if (this.#closed) return;
      if (after.jumped || !after.log.length) this.#arrive(after);
      else {
        this.#adopt(after);
        const stillWanted = () => !this.#closed;
        await showMove(before, after, { announce: what !== "move", stillWanted, draw: () => this.#draw() });
      }
      if (!after.your_turn) await pause(after.result ? 900 : 550);
    } catch (error) {
      if (this.#closed) return;
      this.#busy = false;
      this.#failed = true;
      this.#drawControls();
      return notify(error.message, button("Try again", () => this.#send(what, body)));
    }
    this.#busy = false;
    this.#goOn();
  }

  #goOn() {
    if (this.#closed) return;
    this.#drawControls();
    if (this.frame.result) this.#sheet();
    else if (this.frame.your_turn) {
      if (document.activeElement === document.body) $("felt").querySelector("button").focus({ preventScroll: true });
    } else if (!this.#paused) this.#send("advance");
  }

  #pick(move) {
    this.#selection.set(move);
    this.#picked();
  }

  async #picked() {
    const question = ++this.#questions;
    const { card, cards, builds } = this.#selection;
    this.#offers = null;
    this.#draw();
    if (!card) return;
    const offers = await this.#advice("offers", { card, cards, builds });
    if (question !== this.#questions || !offers) return;
    this.#offers = offers;
    this.#drawControls();
  }

  async #hint() {
    const known = this.#hints;
    this.#hints ??= [];
    this.#pick();
    if (known) return;
    const frame = this.frame;
    const hints = await this.#advice("hint");
    if (frame !== this.frame || this.#closed) return;
    this.#hints = hints;
    this.#drawControls();
  }

  /** An answer about this turn, or null if the turn is over by then or the question fails. */
  async #advice(what, body) {
    const frame = this.frame;
    const current = () => frame === this.frame && !this.#closed && !this.#busy;
    try {
      const answer = await this.#ask(what, body);
      return current() ? answer : null;
    } catch (error) {
      if (!current()) return null;
      if (error.status === 409) this.#send("advance"); // refused too, which fetches the present table
      notify(error.message);
      return null;
    }
  }

  #sheet() {
    const review = () => showReview(this.frame, this.#ask("review"), () => this.#sheet());
    showSheet(this.frame, [button("Close", closeDialog), button("Review", review), this.#save(), this.#dealAgain()]);
  }

  #save() {
    return el("a.button", { href: `/api/games/${this.frame.id}/record`, download: true, "data-key": "Save" }, "Save");
  }

  #dealAgain() {
    const deal = () => {
      closeDialog();
      this.#send("advance");
    };
    return button(this.frame.result.match_over ? "Rematch" : "Next deal", deal, ".primary");
  }

  #draw() {
    drawTable(this.frame, { selection: this.frame.your_turn ? this.#selection : undefined });
    fill(
      $("menu"),
      button("Rules", () => showRules(this.frame.rules)),
      this.frame.can_save && this.#save(),
      el("a.button", { href: "#", "data-key": "New game" }, "New game"),
    );
    this.#drawControls();
  }

  #drawControls() {
    const { frame } = this;
    const last = frame.log.length > 0 && [told(frame, frame.log.at(-1)), " "];
    $("game").dataset.version = frame.version;
    $("game").dataset.phase = this.#busy ? "busy" : frame.result ? "over" : frame.your_turn ? "yours" : "waiting";
    fill($("advice"), this.#mayMove && [this.#refusals(), this.#hintList()]);
    if (frame.result) {
      fill($("status"), last, `${outcome(frame)}.`);
      fill($("actions"), !this.#busy && [button("Score sheet", () => this.#sheet()), this.#dealAgain()]);
    } else if (frame.your_turn) {
      fill($("status"), this.#selection.empty && last, el("strong", null, this.#prompt()));
      fill($("actions"), this.#mayMove && this.#turnButtons());
    } else if (this.#failed) {
      fill($("status"), last, `${frame.seats[frame.turn].name} has not moved.`);
      fill($("actions"), button("Ask again", () => this.#send("advance"), ".primary"));
    } else {
      fill($("status"), last, this.#paused ? "Paused." : `${frame.seats[frame.turn].name} is thinking…`);
      fill($("actions"), frame.watching && this.#watchButtons());
    }
  }

  #prompt() {
    if (this.#selection.empty) return "Your turn: pick a card from your hand.";
    if (!this.#selection.card) return "Now pick a card from your hand.";
    return this.#offers?.moves.length === 0 ? "No move fits these cards." : "Pick table cards, or choose a move.";
  }

  #turnButtons() {
    const offer = ({ move, kind, words: text }, i) =>
      el(
        `button.button.offer${kind === "trail" ? "" : ".primary"}`,
        { type: "button", "data-key": move, "data-kind": kind, onclick: () => this.#send("move", { move }) },
        i < 9 && el("kbd", { "aria-hidden": "true" }, i + 1),
        el("span", null, words(text)),
      );
    return [
      this.#offers?.moves.map(offer),
      this.#selection.empty ? button("Hint", () => this.#hint()) : button("Clear", () => this.#pick(), ".quiet"),
    ];
  }

  #watchButtons() {
    const toggle = () => {
      this.#paused = !this.#paused;
      this.#goOn();
    };
    return [
      button(this.#paused ? "Resume" : "Pause", toggle, "", { "data-key": "pause" }),
      this.#paused && button("One move", () => this.#send("advance")),
    ];
  }

  #refusals() {
    const refusal = ({ verb, reason }) => el("p.refusal", null, el("b", null, `No ${verb}: `), words(reason));
    return this.#offers?.refusals.map(refusal);
  }

  #hintList() {
    if (!this.#hints || !this.#selection.empty) return null;
    if (!this.#hints.length) return el("p.muted", null, "Thinking…");
    const hint = (move) =>
      el(
        "button.button.hint",
        { type: "button", "data-key": move.move, onclick: () => this.#pick(move) },
        el("b.points", null, `${move.points < 0 ? "−" : "+"}${Math.abs(move.points).toFixed(1)}`),
        el("span", null, words(move.words)),
      );
    const about = "The best moves, each with your expected lead in points at the end of this deal:";
    return [el("p.muted", null, about), el("div.hints", null, this.#hints.map(hint))];
  }
}
