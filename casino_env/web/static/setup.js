// The form that starts a game: the rules, and who sits where.

import { api } from "./api.js";
import { card } from "./cards.js";
import { showRules } from "./dialogs.js";
import { $, button, el, fill, select } from "./dom.js";
import { restoreFocus } from "./focus.js";

export class Setup {
  #house = {}; // the options that the player has set, which outlast a change of preset or of players
  #problem = "";
  #checks = 0;

  constructor(form, start) {
    Object.assign(this, { form, preset: form.preset, players: form.rules.players, seats: [...form.seats] });
    for (const [name, value] of Object.entries(form.rules)) this.#set(name, value);
    $("setup").noValidate = true; // the server's words are the form's own
    $("setup").onsubmit = async (event) => {
      event.preventDefault();
      if (this.starting) return;
      this.starting = true;
      const body = { rules: this.#rules, seats: this.seats.slice(0, this.players) };
      await api("games", body).then(start, (error) => this.#complain(error.message));
      this.starting = false;
    };
  }

  get #presetRules() {
    return this.form.presets.find(({ name }) => name === this.preset).rules[this.players];
  }

  get #rules() {
    return { ...this.#presetRules, ...this.#house, ...(this.players < 4 && { partnerships: false }) };
  }

  #set(name, value) {
    if (value === this.#presetRules[name]) delete this.#house[name];
    else this.#house[name] = value;
  }

  #choose(choices) {
    Object.assign(this, choices);
    this.draw();
  }

  #complain(problem) {
    this.#problem = problem;
    this.#drawForm();
  }

  async draw() {
    const check = ++this.#checks;
    this.#drawForm();
    restoreFocus();
    const problem = await api("rules", { rules: this.#rules }).then(() => "", (error) => error.message);
    if (check === this.#checks) this.#complain(problem);
  }

  #drawForm() {
    const radio = (name, value, checked, onchange, ...label) =>
      el("label.tile", null, el("input", { type: "radio", name, value, checked, onchange, "data-key": value }), label);
    const presets = this.form.presets.map(({ name, title, about }) =>
      radio("preset", name, name === this.preset, () => this.#choose({ preset: name }), el("b", null, title), el("small", null, about)),
    );
    const players = [2, 3, 4].map((n) =>
      radio("players", n, n === this.players, () => this.#choose({ players: n }), el("b", null, `${n} players`)),
    );
    const fields = Object.fromEntries(this.form.options.map((option) => [option.name, this.#field(option)]));
    const { players: _, partnerships, ...house } = fields;
    const group = (legend, ...content) => el("fieldset", null, el("legend", null, legend), content);
    fill(
      $("setup"),
      el("div.banner", { "aria-hidden": "true" }, ["2S", "AH", "TD"].map((name) => card(name))),
      el("h2", null, "Take a seat"),
      group(
        "Who is playing?",
        el("div.tiles", null, players),
        el("div.fields", null, this.seats.slice(0, this.players).map((_, seat) => this.#seat(seat))),
        this.players === 4 && el("div.fields", null, partnerships),
      ),
      group("Which Casino do you play?", el("div.tiles", null, presets)),
      el("details", null, el("summary", null, "House rules"), el("div.fields", null, Object.values(house))),
      this.#houseRules(),
      el("p.problem", { role: "alert" }, this.#problem),
      el("footer", null, button("Read these rules", () => showRules(this.#rules)), el("button.button.primary", null, "Deal")),
    );
  }

  /** Says how the rules differ from the preset, as the fields may be folded away. */
  #houseRules() {
    const changed = this.form.options.filter(({ name }) => name !== "partnerships" && this.#rules[name] !== this.#presetRules[name]);
    const setting = ({ name, label, choices }) => {
      const value = this.#rules[name];
      return `${label}: ${new Map(choices ?? [[true, "yes"], [false, "no"]]).get(value) ?? value}`;
    };
    const { title } = this.form.presets.find(({ name }) => name === this.preset);
    const reset = () => {
      for (const { name } of this.form.options) if (name !== "partnerships") delete this.#house[name];
      this.draw();
    };
    const sentence = changed.length ? `${title}, with your house rules. ${changed.map(setting).join(". ")}.` : `${title}, with no house rules.`;
    return el("div.house", null, el("p", { "aria-live": "polite" }, sentence), button("Reset", changed.length > 0 && reset));
  }

  #seat(seat) {
    const { players, partnerships } = this.#rules;
    const opposite = partnerships ? "Your partner" : "Opposite";
    const others = { 2: ["Opponent"], 3: ["On your left", "On your right"], 4: ["On your left", opposite, "On your right"] };
    const bots = this.form.bots.map(({ name, short, about }) => [name, seat ? `${short}: ${about}` : `Watch ${short}`]);
    const choices = seat ? bots : [[null, "You"], ...bots];
    const choose = (name) => (this.seats[seat] = name);
    const label = ["Your seat", ...others[players]][seat];
    return el("label.field", null, label, select(`seat-${seat}`, choices, this.seats[seat], choose));
  }

  #field({ name, label, choices }) {
    const value = this.#rules[name];
    const set = (chosen) => {
      this.#set(name, chosen);
      this.draw();
    };
    const input = (attributes) => el("input", { name, "data-key": name, ...attributes });
    let control;
    if (choices) control = select(name, choices, value, set);
    else if (typeof value === "boolean") control = input({ type: "checkbox", checked: value, onchange: (e) => set(e.target.checked) });
    else control = input({ type: "number", value, oninput: (e) => set(e.target.value === "" ? "" : e.target.valueAsNumber) });
    return el(value === this.#presetRules[name] ? "label.field" : "label.field.changed", null, label, control);
  }
}
