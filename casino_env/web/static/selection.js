// The cards that the player has picked: one from the hand, and any from the table.

export class Selection {
  constructor(changed) {
    this.changed = changed;
    this.set();
  }

  set({ card = null, cards = [], builds = [] } = {}) {
    Object.assign(this, { card, cards: [...cards], builds: [...builds] });
  }

  get empty() {
    return !this.card && !this.cards.length && !this.builds.length;
  }

  hand(name) {
    return this.#pick(this.card === name, (on) => (this.card = on ? name : null));
  }

  table(name) {
    return this.#member("cards", name);
  }

  build(value) {
    return this.#member("builds", value);
  }

  #member(list, item) {
    const change = (on) => (this[list] = on ? [...this[list], item] : this[list].filter((other) => other !== item));
    return this.#pick(this[list].includes(item), change);
  }

  #pick(on, change) {
    const toggle = () => {
      change(!on);
      this.changed();
    };
    return { on, toggle };
  }
}
