// The form that starts a game: the rules, and who sits where.

import { api } from "./api.js";
import { card } from "./cards.js";
import { showRules } from "./dialogs.js";
import { $, button, el, fill } from "./dom.js";

export class Setup {
  #checks = 0;

  constructor(form, start) {
    Object.assign(this, { form, preset: form.preset, rules: { ...form.rules }, seats: [...form.seats] });
    this.problem = el("p.problem", { role: "alert" });
    $("setup").onsubmit = async (event) => {
      event.preventDefault();
      if (this.starting) return;
      this.starting = true;
      const body = { rules: this.rules, seats: this.seats.slice(0, this.rules.players) };
      await api("games", body).then(start, (error) => fill(this.problem, error.message));
      this.starting = false;
    };
  }

  #presetRules(players) {
    return this.form.presets.find(({ name }) => name === this.preset).rules[players];
  }

  #choosePreset(name) {
    this.preset = name;
    this.rules = { ...this.#presetRules(this.rules.players) };
    this.draw();
  }

  /** House rules stay; what the preset set follows the new number. */
  #choosePlayers(players) {
    const old = this.#presetRules(this.rules.players);
    const house = Object.entries(this.rules).filter(([name, value]) => value !== old[name] && name !== "partnerships");
    this.rules = { ...this.#presetRules(players), ...Object.fromEntries(house) };
    this.draw();
  }

  async #check() {
    const check = ++this.#checks;
    const problem = await api("rules", { rules: this.rules }).then(() => "", (error) => error.message);
    if (check === this.#checks) fill(this.problem, problem);
  }

  draw() {
    const radio = (name, value, checked, onchange, ...label) =>
      el("label.tile", null, el("input", { type: "radio", name, value, checked, onchange, "data-key": value }), label);
    const presets = this.form.presets.map(({ name, title, about }) =>
      radio("preset", name, name === this.preset, () => this.#choosePreset(name), el("b", null, title), el("small", null, about)),
    );
    const players = [2, 3, 4].map((n) =>
      radio("players", n, n === this.rules.players, () => this.#choosePlayers(n), el("b", null, `${n} players`)),
    );
    const fields = Object.fromEntries(this.form.options.map((option) => [option.name, this.#field(option)]));
    const { players: _, partnerships, ...house } = fields;
    const group = (legend, ...content) => el("fieldset", null, el("legend", null, legend), content);
    fill(
      $("setup"),
      el("div.banner", { "aria-hidden": "true" }, ["2S", "AH", "TD"].map((name) => card(name))),
      el("h2", null, "Take a seat"),
      group("Which Casino do you play?", el("div.tiles", null, presets)),
      group(
        "Who is playing?",
        el("div.tiles", null, players),
        el("div.fields", null, this.seats.slice(0, this.rules.players).map((_, seat) => this.#seat(seat))),
        this.rules.players === 4 && el("div.fields", null, partnerships),
      ),
      el(
        "details",
        { open: $("setup").querySelector("details")?.open },
        el("summary", null, "House rules"),
        el("div.fields", null, Object.values(house)),
      ),
      this.problem,
      el("footer", null, button("Read these rules", () => showRules(this.rules)), el("button.button.primary", null, "Deal")),
    );
    this.#check();
  }

  #seat(seat) {
    const { players, partnerships } = this.rules;
    const opposite = partnerships ? "Your partner" : "Opposite";
    const others = { 2: ["Opponent"], 3: ["On your left", "On your right"], 4: ["On your left", opposite, "On your right"] };
    const bots = this.form.bots.map(({ name, about }) => [name, seat ? `${name}: ${about}` : `Watch ${name}`]);
    const choices = seat ? bots : [[null, "You"], ...bots];
    const choose = (name) => (this.seats[seat] = name);
    const label = ["Your seat", ...others[players]][seat];
    return el("label.field", null, label, select(`seat-${seat}`, choices, this.seats[seat], choose));
  }

  #field({ name, label, choices }) {
    const value = this.rules[name];
    const set = (chosen) => {
      this.rules[name] = chosen;
      if (name === "partnerships") this.draw();
      else this.#check();
    };
    const input = (attributes) => el("input", { name, "data-key": name, ...attributes });
    let control;
    if (choices) control = select(name, choices, value, set);
    else if (typeof value === "boolean") control = input({ type: "checkbox", checked: value, onchange: (e) => set(e.target.checked) });
    else control = input({ type: "number", value, oninput: (e) => set(e.target.value === "" ? "" : e.target.valueAsNumber) });
    return el("label.field", null, label, control);
  }
}

function select(name, choices, chosen, choose) {
  const onchange = (event) => choose(choices[event.target.selectedIndex][0]);
  const options = choices.map(([value, label]) => el("option", { value: value ?? "", selected: value === chosen }, label));
  return el("select", { name, "data-key": name, onchange }, options);
}
