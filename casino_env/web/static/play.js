// A game in progress: the player's turn, the bots' turns, and what follows a deal.

import { api } from "./api.js";
import { words } from "./cards.js";
import { closeDialog, outcome, showReview, showRules, showSheet } from "./dialogs.js";
import { $, button, clickable, el, fill } from "./dom.js";
import { restoreFocus } from "./focus.js";
import { released, showKeys, stray } from "./input.js";
import { drawLog } from "./log.js";
import { glide, pause } from "./motion.js";
import { notify } from "./notice.js";
import { outlook } from "./numbers.js";
import { Selection } from "./selection.js";
import { drawTable, showMove, told } from "./table.js";

const TAB = String(Math.random()); // lets the server tell a move that is sent again from another tab's
const PLAYING_KEYS = { "← →": "card to card", Space: "pick", "1–9": "play that move", H: "hint", Esc: "clear" };
const WATCHING_KEYS = { P: "pause or resume", "→": "one move" };

export class Play {
  #selection = new Selection(() => this.#picked(), () => this.#mayMove);
  #offers = null; // for the selection, once the server has answered
  #hints = null;
  #hinted = null; // the move whose hint was picked
  #questions = 0;
  #busy = false;
  #announced = null; // the words for a move that is on its way
  #paused = Boolean(history.state?.paused); // the history keeps it over a reload
  #steps = 0; // presses of One move that are still to be played
  #hurry = new AbortController(); // cuts short the showing of the present move
  #failed = false; // the last change that was asked for
  #closed = false;

  constructor(frame) {
    showKeys(frame.watching ? WATCHING_KEYS : PLAYING_KEYS);
    this.#arrive(frame);
    this.#goOn();
  }

  close() {
    this.#closed = true;
  }

  /** What the key does now, if anything. */
  key(key) {
    if (this.frame.watching) return { p: () => this.#togglePause(), arrowright: () => this.#step() }[key.toLowerCase()];
    if (!this.#mayMove) return null;
    const offer = /^[1-9]$/.test(key) && this.#offers?.moves[key - 1];
    if (offer) return () => this.#play(offer.move);
    return {
      escape: () => this.#pick(),
      h: () => this.#hint(),
      arrowleft: () => this.#focusCard(-1),
      arrowright: () => this.#focusCard(1),
    }[key.toLowerCase()];
  }

  #focusCard(step) {
    const cards = [...$("felt").querySelectorAll("button")];
    const at = cards.indexOf(document.activeElement);
    cards.at(at < 0 ? 0 : (at + step) % cards.length).focus();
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
    this.#offers = this.#hints = this.#hinted = this.#selection.takes = null;
  }

  #play(move) {
    document.activeElement.blur(); // the next turn starts from the hand
    this.#send("move", { move, tab: TAB });
  }

  /** Ask for one change to the game, and show it. */
  async #send(what, body) {
    if (this.#busy || this.#closed) return;
    this.#busy = true;
    this.#failed = false;
    this.#hurry = new AbortController();
    if (this.#steps) this.#hurry.abort();
    this.#drawControls();
    try {
      await this.#show(await this.#change(what, body), what !== "move");
    } catch (error) {
      if (this.#closed) return;
      this.#busy = false;
      this.#failed = true;
      this.#steps = 0;
      this.#draw();
      return notify(error, button("Try again", () => this.#again(what, body)));
    }
    this.#busy = false;
    this.#goOn();
  }

  #again(what, body) {
    notify();
    this.#send(what, body);
  }

  /** The frame after the change, or the present one if the game has moved on without this page. */
  async #change(what, body) {
    try {
      return await this.#ask(what, body);
    } catch (error) {
      if (error.status !== 409) throw error;
      const frame = await api(`games/${this.frame.id}`);
      if (what === "move" && !this.#closed) notify("The game had already moved on, so that move was not played.");
      return frame;
    }
  }

  async #show(after, announced) {
    if (this.#closed) return;
    const before = this.frame;
    const hurry = this.#hurry.signal;
    if (after.version !== before.version + 1 || !after.log.length) this.#arrive(after);
    else {
      const announce = (sentence) => {
        this.#announced = sentence;
        this.#drawControls();
      };
      const draw = () => {
        this.#announced = null;
        this.#adopt(after);
        this.#draw();
      };
      const options = { draw, hurry, stillWanted: () => !this.#closed, selection: this.#cardButtons };
      await showMove(before, after, { ...options, announce: announced && announce });
    }
    if (!after.your_turn && !this.#paused) await pause(after.result ? 900 : 550, hurry);
    if (after.result) await released(); // or the score sheet would open over a click
  }

  #goOn() {
    if (this.#closed) return;
    if (this.frame.result) this.#steps = 0;
    this.#draw();
    if (this.#busy || this.frame.your_turn) return;
    if (this.frame.result) {
      if (!this.#paused && !$("dialog").open) this.#sheet(this.frame);
    } else if (this.#steps || !this.#paused) {
      this.#steps = Math.max(this.#steps - 1, 0);
      this.#send("advance");
    }
  }

  #setPaused(paused) {
    this.#paused = paused;
    history.replaceState({ paused }, "");
  }

  #togglePause() {
    this.#setPaused(!this.#paused);
    this.#steps = 0;
    this.#goOn();
  }

  #step() {
    if (this.frame.result) return;
    this.#setPaused(true);
    this.#steps++;
    this.#hurry.abort();
    this.#goOn();
  }

  #pick(move) {
    this.#selection.set(move);
    this.#hinted = move?.move;
    this.#picked();
  }

  async #picked() {
    const question = ++this.#questions;
    const { card, cards, builds } = this.#selection;
    if (this.#offers?.picked !== this.#selection.text) this.#offers = null;
    this.#draw();
    if (!card) return;
    const offers = await this.#advice("offers", { card, cards, builds });
    if (question !== this.#questions || !offers) return;
    offers.moves.sort((a, b) => (b.move === this.#hinted) - (a.move === this.#hinted));
    this.#offers = { ...offers, picked: this.#selection.text };
    this.#selection.takes = { ...offers.takes, card };
    this.#draw();
  }

  async #hint() {
    if (this.#hints) return;
    const frame = this.frame;
    this.#hints = [];
    this.#drawControls();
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
      notify(error.status === 409 ? "The game had already moved on. This is the table now." : error);
      return null;
    }
  }

  /** Of the deal on the table, or of the one before it. */
  #sheet(frame) {
    const review = () => showReview(frame, this.#ask("review"), () => this.#sheet(frame));
    const buttons = [button("Close", closeDialog), button("Review", review), this.frame.can_save && this.#save()];
    showSheet(frame, [buttons, frame === this.frame && this.#dealAgain()]);
  }

  #lastDeal() {
    if (this.frame.result) return this.#sheet(this.frame);
    api(`games/${this.frame.id}/last-deal`).then((frame) => this.#closed || this.#sheet(frame), notify);
  }

  #save() {
    return el("a.button", { href: `/api/games/${this.frame.id}/record`, download: true, "data-key": "Save" }, "Save");
  }

  #dealAgain() {
    const deal = () => {
      closeDialog();
      this.#send("advance");
    };
    return button(this.frame.result.match_over ? "Rematch" : "Next deal", !this.#busy && deal, ".primary");
  }

  get #cardButtons() {
    return this.frame.watching ? undefined : this.#selection;
  }

  #draw() {
    const { frame } = this;
    if (!this.#announced) drawTable(frame, { selection: this.#cardButtons });
    drawLog(frame);
    fill(
      $("menu"),
      frame.can_review && button("Last deal", !(frame.result && this.#busy) && (() => this.#lastDeal())),
      frame.can_save && this.#save(),
      button("Rules", () => showRules(this.frame.rules)),
      el("a.button", { href: "#", "data-key": "New game" }, "New game"),
    );
    this.#drawControls();
  }

  #drawControls() {
    const { frame } = this;
    $("game").dataset.version = frame.version;
    $("game").dataset.phase = this.#busy ? "busy" : frame.result ? "over" : frame.your_turn ? "yours" : "waiting";
    fill($("status"), this.#announced ?? this.#status());
    fill($("tools"), frame.watching ? this.#watchButtons() : this.#turnButtons());
    fill(
      $("actions"),
      this.#offers?.moves.map((move, i) => this.#offer(move, i)),
      this.#refusals(),
      frame.result && [button("Score sheet", !this.#busy && (() => this.#sheet(frame))), this.#dealAgain()],
      this.#failed && !frame.result && !frame.your_turn && button("Ask again", () => this.#send("advance"), ".primary"),
    );
    fill($("advice"), this.#hintList());
    restoreFocus();
  }

  #status() {
    const { frame } = this;
    const last = frame.log.length > 0 && [told(frame, frame.log.at(-1)), " "];
    if (frame.result) return [last, `${outcome(frame, frame.short_sides)}.`];
    if (frame.your_turn) return [this.#selection.empty && !this.#hints && last, el("strong", null, this.#prompt())];
    const name = frame.seats[frame.turn].short;
    if (this.#failed) return [last, `${name} has not moved.`];
    return [last, this.#paused && !this.#busy ? "Paused." : `${name} is thinking…`];
  }

  #prompt() {
    if (this.#hints?.[0]?.chance != null) return "Your chance to win, and expected lead.";
    if (this.#hints) return "The best moves, and your expected lead.";
    if (this.#selection.empty) return "Your turn: pick a card from your hand.";
    if (!this.#selection.card) return "Now pick a card from your hand.";
    return this.#offers?.moves.length === 0 ? "No move fits these cards." : "Pick table cards, or choose a move.";
  }

  #offer({ move, kind, words: text }, i) {
    const hint = this.#hints?.find((hinted) => hinted.move === move);
    return el(
      `button.button.offer${kind === "trail" ? "" : ".primary"}${hint ? ".hinted" : ""}`,
      { type: "button", "data-key": move, "data-kind": kind, ...clickable(this.#mayMove && ((click) => stray(click) || this.#play(move))) },
      i < 9 && el("kbd", { "aria-hidden": "true" }, i + 1),
      el("span", null, words(text)),
      hint && el("span.mark", null, `★ ${hint.chance === null ? "hint " : ""}${outlook(hint)}`),
    );
  }

  #turnButtons() {
    return [
      button("Hint", this.#mayMove && (() => this.#hint())),
      button("Clear", this.#mayMove && !this.#selection.empty && (() => this.#pick())),
    ];
  }

  #watchButtons() {
    return [
      button(this.#paused ? "Resume" : "Pause", () => this.#togglePause(), ".toggle", { "data-key": "pause" }),
      button("One move", !this.frame.result && (() => this.#step())),
    ];
  }

  #refusals() {
    if (this.#hints?.some((move) => this.#selection.is(move))) return null;
    const refusal = ({ verb, reason }) => el("p.refusal", null, el("b", null, `No ${verb}: `), words(reason));
    return this.#offers?.refusals.length > 0 && el("div.refusals", null, this.#offers.refusals.map(refusal));
  }

  /** It has its full height from the start, so that the moves below it stay where they are. */
  #hintList() {
    if (!this.#hints) return null;
    if (!this.#hints.length) return el("div.hints.muted", null, "Thinking…");
    const hint = (move) =>
      el(
        "button.button.hint",
        { type: "button", "data-key": move.move, ...clickable(this.#mayMove && (() => this.#pick(move))) },
        el("span", null, el("b.points", null, outlook(move)), " ", words(move.words)),
      );
    return el("div.hints", null, this.#hints.map(hint));
  }
}
