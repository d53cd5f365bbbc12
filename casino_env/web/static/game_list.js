// The list of recorded games. The address holds its filters, its order and its page.

import { api, query } from "./api.js";
import { $, button, el, fill, select } from "./dom.js";
import { restoreFocus } from "./focus.js";
import { notify } from "./notice.js";
import { clamp, count, signed } from "./numbers.js";

const RESULTS = [["", "Any"], ["won", "Won"], ["lost", "Lost"], ["drawn", "Drawn"], ["unfinished", "Unfinished"], ["forfeit", "With a forfeit"]];
const ORDERS = [["", "Game number"], ["worst", "Margin, worst first"], ["best", "Margin, best first"]];

/** Those of an address's settings that say which games are listed, and in what order. */
export const filtersOf = ({ bot, opponent, result, deck, order }) => ({ bot, opponent, result, deck, order });

export class GameList {
  #settings = {};
  #answer = null;
  #requests = 0;
  #left = null; // the address and the scroll at which a game was opened

  constructor(library) {
    this.library = library;
    $("list").addEventListener("click", ({ target }) => {
      this.#left = { address: this.address, top: scrollY, key: target.closest("a")?.dataset.key };
    });
  }

  /** Where the list was last. */
  get address() {
    return `#${query(this.#settings) || "?"}`;
  }

  /** The list with these filters, on its last page if it had them. */
  addressFor(settings) {
    const filters = query(filtersOf(settings));
    return filters === query(filtersOf(this.#settings)) ? this.address : `#${filters || "?"}`;
  }

  key() {}

  close() {
    this.#requests++;
    this.#answer = null;
  }

  async open(settings) {
    const request = ++this.#requests;
    const returning = !this.#answer;
    this.#settings = settings;
    if (returning) this.#draw();
    const answer = await api(`records${query(settings)}`).catch((error) => ({ error, games: [], count: 0, page: 1, pages: 1 }));
    if (request !== this.#requests) return;
    if (answer.error) notify(answer.error);
    this.#answer = answer;
    this.#draw();
    if (returning && this.#left?.address === this.address) {
      scrollTo(0, this.#left.top);
      $("list").querySelector(`a[data-key="${this.#left.key}"]`)?.focus({ preventScroll: true });
    }
    restoreFocus();
  }

  #change(changes) {
    this.#settings = { ...this.#settings, page: null, ...changes };
    location.hash = this.address;
  }

  #draw() {
    const { bot, deck, order } = this.#settings;
    const { games = [], count: found, page = 1, pages = 1 } = this.#answer ?? {};
    const bots = [["", "Any"], ...this.library.bots.map((name) => [name, name])];
    const filter = (label, name, choices) =>
      el("label.filter", null, label, select(name, choices, this.#settings[name] ?? "", (value) => this.#change({ [name]: value })));
    const turn = (label, step) => {
      const go = () => this.#change({ page: clamp(Math.min(Number(this.#settings.page) || 1, pages) + step, 1, pages) });
      return button(label, page + step >= 1 && page + step <= pages && go);
    };
    const heading = (label, classes = "") => el(`th${classes}`, { scope: "col" }, label);
    const sort = () => this.#change({ order: order === "worst" ? "best" : "worst" });
    const margin = button(`Margin ${{ worst: "↑", best: "↓" }[order] ?? "↕"}`, sort, ".plain", { "data-key": "sort" });
    const total = found === this.library.records ? "" : ` of ${count(this.library.records)}`;
    fill(
      $("list"),
      el("h2", null, "Games"),
      el(
        "div.filters",
        null,
        filter("Bot", "bot", bots),
        filter("Against", "opponent", bots),
        filter("Result", "result", RESULTS),
        filter("Sort by", "order", ORDERS),
      ),
      el(
        "div.pages",
        null,
        el(
          "p.found",
          { "aria-live": "polite" },
          el("b", null, this.#answer ? `${count(found)}${total} ${this.library.records === 1 ? "game" : "games"}` : "Loading…"),
          deck && [`, on deck ${deck} (`, el("a", { href: `#${query({ ...this.#settings, deck: null, page: null }) || "?"}` }, "all decks"), ")"],
          el("span.muted", null, `. Result and margin are for ${bot || "the first seat"}.`),
        ),
        turn("Previous", -1),
        el("span.page", null, `${count(page)} / ${count(pages)}`),
        turn("Next", 1),
      ),
      el(
        "table.games",
        null,
        el(
          "thead",
          null,
          el("tr", null, heading("Game"), heading("Players, by seat"), heading("Score"), heading("Result"), heading(margin), heading("Deck")),
        ),
        el("tbody", null, games.map((game) => this.#row(game))),
      ),
      found === 0 && el("p.none", null, "No game fits these filters."),
    );
  }

  #row({ game, damaged, players, points, forfeiter, deck, seat, result, margin }) {
    const link = el("a.open", { href: `#${game}/1/0${query({ ...filtersOf(this.#settings), seat: seat || null })}`, "data-key": game }, count(game));
    const row = (...cells) => el("tr", { "data-key": game }, el("td", null, link), cells);
    if (damaged) return row(el("td.muted", { colspan: 5 }, "This record is damaged. Open it to see why."));
    const player = (name, i) =>
      el(
        `span.player${name === this.#settings.bot ? ".chosen" : ""}`,
        null,
        el("span.place", null, i),
        el("span.name", null, name),
        i === forfeiter && el("em.forfeit", null, "forfeited"),
      );
    return row(
      el("td", null, el("div.players", null, players.map(player))),
      el("td.figure", null, points.join("–")),
      el(`td.${result}`, null, result),
      el("td.figure", null, signed(margin, Number.isInteger(margin) ? 0 : 1)),
      el("td", null, deck !== null && el("a.deck", { href: `#${query({ deck })}`, title: "Every play of this deck" }, deck)),
    );
  }
}
