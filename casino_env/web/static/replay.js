// Steps through recorded games. The address is `#game/deal/move`, and then any settings.

import { api, query } from "./api.js";
import { words } from "./cards.js";
import { counter, otherPlays } from "./chooser.js";
import { closeDialog, outcome, showForfeit, showRules, showSheet, showText } from "./dialogs.js";
import { $, button, el, fill, select } from "./dom.js";
import { replies } from "./exchanges.js";
import { restoreFocus } from "./focus.js";
import { filtersOf } from "./game_list.js";
import { showKeys } from "./input.js";
import { drawReplayLog } from "./log.js";
import { pause } from "./motion.js";
import { notify } from "./notice.js";
import { clamp, count, percent, signed } from "./numbers.js";
import { Opinion } from "./opinion.js";
import { Review } from "./review.js";
import { drawTable, showMove, told } from "./table.js";

const KEYS = { "← →": "move by move", "Home End": "start, end", P: "play or pause", A: "all hands", R: "review", W: "next worst move", C: "copy position" };

/** On a small screen the lists are under the table, which may be out of sight. */
function revealTable() {
  if ($("felt").getBoundingClientRect().top < 0) scrollTo(0, 0);
}

export class Replay {
  #settings = {}; // seat, hands, review, model and the list's filters, as the address has them
  #listed = { filters: "" }; // with any, the `games` that fit them, and the `place` of the last of those seen
  #record = null; // the deal to show, with its `game`, its `deal` and its `path`
  #drawn = null; // the same, once it is on the table
  #at = 0; // how many of its moves have been played
  #running = false;
  #commands = 0; // so that a newer one stops the animation of an older
  #wanted = null; // the game and the deal that the address names
  #loading = null; // a promise, until they are on the table
  #reviews = new Map();
  #opinion = new Opinion(() => this.#record && this.#drawPanels());
  #marked = null; // a move that the reader has asked to see on the table
  #copied = null; // the text last copied

  constructor(library, list) {
    Object.assign(this, { library, list });
  }

  close() {
    this.#commands++;
    this.#record = this.#wanted = null;
    this.#opinion.ask(null);
  }

  /** What the key does, if anything. It waits for a game that is loading, since it is meant for that. */
  key(key) {
    const action = {
      arrowleft: () => this.#step(this.#at - 1),
      arrowright: () => this.#step(this.#at + 1),
      home: () => this.#step(0),
      end: () => this.#step(Infinity),
      p: () => this.#run(),
      a: () => this.#set({ hands: !this.#settings.hands && "all" }),
      r: () => this.#toggleReview(),
      w: () => this.#nextWorst(),
      c: () => this.#copy(this.#frame().position),
    }[key.toLowerCase()];
    return action && (() => this.#loading.then(() => this.#record && action()));
  }

  open(settings, address) {
    const [game, deal = 1, at = 0] = address.split("/").filter(Boolean).map((part) => (/^\d{1,15}$/.test(part) ? Number(part) : NaN));
    this.#commands++;
    this.#wanted = { game, deal, at };
    this.#loading = this.#load(this.#wanted, settings);
  }

  async #load(wanted, settings) {
    const { game, deal, at } = wanted;
    const path = `records/${game}/${deal}`;
    closeDialog();
    try {
      if (![game, deal, at].every(Number.isInteger)) throw new Error("An address is #game/deal/move, such as #1/1/0.");
      const record = path === this.#record?.path ? this.#record : { ...(await api(path)), game, deal, path };
      const filters = query(filtersOf(settings));
      const listed = filters === this.#listed.filters ? this.#listed : { filters, games: filters && (await api(`listed${filters}`)), place: -1 };
      if (wanted !== this.#wanted) return;
      this.#record = record;
      this.#listed = listed;
      if (listed.games) listed.place = this.#place(game);
    } catch (error) {
      if (wanted !== this.#wanted) return;
      // The address and the table must agree, so go back to what was there.
      this.#go(this.#record ? this.#link(this.#at) : this.list.address, "replaceState");
      return notify(error.status === 400 ? `Game ${game}: ${error.message}` : error);
    }
    this.#settings = settings;
    showKeys(KEYS);
    this.#step(at);
    if (at > this.#at) notify(`This deal has ${this.#at} moves.`);
    revealTable();
  }

  /** Follow an address at once. Setting the hash would leave a gap for the next click or key. */
  #go(address, how = "pushState") {
    if (address !== location.hash) history[how](null, "", address);
    dispatchEvent(new HashChangeEvent("hashchange"));
  }

  get #last() {
    return this.#record.frames.at(-1);
  }

  get #seat() {
    const { seats } = this.#last;
    const seat = Number(this.#settings.seat ?? seats.findIndex(({ player }) => player === this.#settings.bot));
    return seats[seat] ? seat : 0;
  }

  /** Where a game is in the list. One that is not there leaves the reader's place as it was. */
  #place(game) {
    const place = this.#listed.games.indexOf(game);
    return place < 0 ? this.#listed.place : place;
  }

  get #review() {
    if (!this.#settings.review) return null;
    const key = `${this.#record.path} ${this.#seat}`;
    if (!this.#reviews.has(key)) this.#reviews.set(key, new Review(this.#record.path, this.#last, this.#seat));
    return this.#reviews.get(key);
  }

  #link(at, { game, deal } = this.#record) {
    const follow = this.#settings.bot && game !== this.#record.game && { seat: null }; // the bot may sit elsewhere there
    return `#${game}/${deal}/${at}${query({ ...this.#settings, ...follow })}`;
  }

  /** Steps and settings change the address in place. Links add to the history, and come to `open`. */
  #remember() {
    if (location.hash !== this.#link(this.#at)) history.replaceState(null, "", this.#link(this.#at));
  }

  #frame(at = this.#at) {
    const frame = this.#record.frames[at];
    const open = (seat) => this.#settings.hands || seat === this.#seat || (this.#settings.model && seat === frame.turn);
    return { ...frame, seats: frame.seats.map((seat, i) => (open(i) ? seat : { ...seat, hand: null })) };
  }

  #step(to, { remember = true } = {}) {
    this.#commands++;
    this.#running = false;
    const from = this.#at;
    this.#at = clamp(to, 0, this.#last.log.length);
    if (remember) this.#remember();
    this.#arrive();
    if (this.#at === from + 1 && this.#drawn === this.#record) this.#show(false);
    else this.#draw();
  }

  #set(settings) {
    Object.assign(this.#settings, settings);
    this.#remember();
    this.#arrive();
    this.#draw();
  }

  #toggleReview() {
    this.#set({ review: !this.#settings.review && "on" });
  }

  /** Start whatever the position and the settings call for. */
  #arrive() {
    const { path } = this.#record;
    const review = this.#review;
    this.#marked = null;
    this.#opinion.ask(this.#at < this.#last.log.length && `${path}/${this.#at + 1}`, this.#settings.model);
    review?.run(() => this.#record && review === this.#review, () => (this.#running ? this.#drawPanels() : this.#draw()));
  }

  #show(announced) {
    const command = this.#commands;
    const announce = announced && ((sentence) => fill($("status"), sentence));
    const options = { announce, stillWanted: () => command === this.#commands, draw: () => this.#draw() };
    return showMove(this.#frame(this.#at - 1), this.#frame(), options);
  }

  async #run() {
    if (this.#running) return this.#step(this.#at);
    if (this.#at === this.#last.log.length) this.#step(0);
    const command = ++this.#commands;
    this.#running = true;
    this.#draw();
    while (command === this.#commands && this.#at < this.#last.log.length) {
      this.#at++;
      this.#remember();
      this.#arrive();
      await this.#show(true);
      await pause(550);
    }
    if (command === this.#commands) this.#step(this.#at);
  }

  #nextWorst() {
    const worst = this.#review?.worst ?? [];
    if (worst.length) this.#go(this.#link(worst[(worst.indexOf(this.#at + 1) + 1) % worst.length] - 1));
    else if (!this.#review) this.#toggleReview();
  }

  async #copy(text) {
    try {
      await navigator.clipboard.writeText(text);
      this.#copied = text;
      this.#drawPanels();
    } catch {
      showText("Copy this", text); // the browser keeps the clipboard from this page
    }
  }

  /** The review's verdict on the move that comes next. */
  get #verdict() {
    return this.#review?.verdicts.get(this.#at + 1);
  }

  get #onTable() {
    return this.#running ? null : (this.#marked ?? this.#verdict?.better);
  }

  #mark(move) {
    this.#marked = move;
    this.#draw();
    revealTable();
  }

  #draw() {
    const frame = this.#frame();
    const forfeit = this.#at === this.#last.log.length && this.#record.forfeit;
    this.#drawn = this.#record;
    drawTable(frame, { marked: this.#onTable });
    fill(
      $("status"),
      el("strong", null, `Move ${this.#at} of ${this.#last.log.length}. `),
      this.#at > 0 && told(frame, frame.log.at(-1)),
      frame.result && ` ${outcome(frame, frame.short_sides)}.`,
      forfeit && ` ${frame.seats[forfeit.seat].name} forfeited: ${forfeit.error}`,
    );
    this.#drawPanels();
  }

  #drawPanels() {
    const rules = button("Rules", () => showRules(this.#last.rules));
    fill($("menu"), el("a.button", { href: this.list.addressFor(this.#settings), "data-key": "Games" }, "Games"), rules);
    fill($("tools"), this.#transport());
    fill($("actions"), this.#verdictLine());
    fill($("chooser"), this.#chooser());
    fill($("study"), this.#reviewPanel(), this.#modelPanel(), replies(this.#record, this.#at));
    drawReplayLog(this.#record, this.#at, this.#review, (at) => this.#link(at));
    restoreFocus();
  }

  #transport() {
    const moves = this.#last.log.length;
    const oninput = (event) => this.#step(event.target.valueAsNumber, { remember: false }); // browsers ration changes of address
    const scrub = { id: "scrub", type: "range", max: moves, value: this.#at, "aria-label": "Move", oninput, onchange: () => this.#remember() };
    const onchange = (event) => this.#set({ hands: event.target.checked && "all" });
    return [
      button("Back", this.#at > 0 && (() => this.#step(this.#at - 1))),
      button("Forward", this.#at < moves && (() => this.#step(this.#at + 1)), ".primary"),
      button(this.#running ? "Pause" : "Play", () => this.#run(), ".toggle", { "data-key": "run" }),
      el("input", scrub),
      el("label.check", null, el("input", { type: "checkbox", checked: Boolean(this.#settings.hands), onchange }), "Show all hands"),
    ];
  }

  #verdictLine() {
    const verdict = this.#verdict;
    if (!verdict) return button("Review and moves ↓", () => $("study").scrollIntoView(), ".narrow");
    const played = this.#last.log[this.#at];
    const choice = (label, move, { margin, chance }) =>
      el(
        "button.button.choice",
        { type: "button", "data-key": label, "aria-pressed": String(move.move === this.#onTable?.move), onclick: () => this.#mark(move) },
        el("span", null, el("b", null, `${label}: `), words(move.words)),
        el(
          "span.outlooks",
          null,
          chance !== null && el("b.points", null, percent(chance), el("small", null, "to win")),
          el("b.points", null, signed(margin), el("small", null, "margin")),
        ),
      );
    const next = { ...played, words: played.command };
    return [
      choice(`Move ${this.#at + 1}`, next, verdict),
      verdict.better && choice("Better", verdict.better, verdict.better),
    ];
  }

  #copyButton(label, text) {
    return button(text === this.#copied ? "Copied" : label, () => this.#copy(text), "", { "data-key": label });
  }

  /** As a command, which only the seat to move has any use for. */
  #copyView() {
    const { turn, command, seats } = this.#frame();
    if (turn === this.#seat) return this.#copyButton("Copy its view", command);
    return button("Copy its view", () => notify(`Go to a turn of ${seats[this.#seat].short}, to copy the casino advise command for it.`));
  }

  #chooser() {
    const { game, deal, deals, forfeit } = this.#record;
    const start = (game, deal = 1) => this.#link(0, { game, deal });
    const sheet = forfeit ? () => showForfeit(this.#last, forfeit) : () => showSheet(this.#last, button("Close", closeDialog));
    const { games, place } = this.#listed;
    const beside = games ? (other, by) => games[this.#place(other) + by] : undefined;
    return [
      counter("Game", game, this.library.records, () => this.#wanted.game, (other) => this.#go(start(other)), beside),
      games && el("small.listed", null, games[place] === game ? `${count(place + 1)} of ${count(games.length)} in your list` : "Not in your list"),
      deals > 1 && counter("Deal", deal, deals, () => this.#wanted.deal, (other) => this.#go(start(game, other))),
      el("div.buttons", null, button("Score sheet", sheet), this.#copyButton("Copy position", this.#frame().position)),
      otherPlays(this.#record, start),
    ];
  }

  #reviewPanel() {
    const review = this.#review;
    const seats = this.#last.seats.map(({ short }, seat) => [seat, `${seat}: ${short}`]);
    const about = "The champion judges each move of this seat, from only what the seat could see.";
    return el(
      "section.review",
      null,
      el("label.row", null, el("h2", null, "Seat"), select("seat", seats, this.#seat, (seat) => this.#set({ seat: String(seat) }))),
      el(
        "div.buttons",
        null,
        button(review ? "Hide review" : "Review", () => this.#toggleReview(), review ? "" : ".primary", { "data-key": "review" }),
        this.#copyView(),
      ),
      review ? review.draw(this.#at, (at) => this.#link(at)) : el("p.muted", null, about),
      review?.error && el("p.problem", null, review.error.message, " ", button("Try again", () => this.#set({}))),
    );
  }

  #modelPanel() {
    const { model } = this.#settings;
    const models = [["", "no model"], ...this.library.models.map((name) => [name, name])];
    const about = ["See a model's probabilities and values for the next move. Add your own with ", el("code", null, "--model"), "."];
    return el(
      "section.model",
      null,
      el("label.row", null, el("h2", null, "Ask"), select("model", models, model || "", (name) => this.#set({ model: name }))),
      model ? this.#opinion.draw(this.#last.log[this.#at], this.#onTable, (move) => this.#mark(move)) : el("p.muted", null, about),
    );
  }
}
