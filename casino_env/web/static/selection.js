// The cards that the player has picked: one from the hand, and any from the table.

export class Selection {
  takes = null; // the `cards` and `builds` that a hand `card` can take, once the server has said

  /** Cards can be picked only while `allowed()`. */
  constructor(changed, allowed) {
    Object.assign(this, { changed, allowed });
    this.set();
  }

  set({ card = null, cards = [], builds = [] } = {}) {
    Object.assign(this, { card, cards: [...cards], builds: [...builds] });
  }

  get empty() {
    return !this.card && !this.cards.length && !this.builds.length;
  }

  get text() {
    return [this.card, ...this.cards, ...this.builds].join();
  }

  /** Whether just this move's cards are picked. */
  is({ card, cards, builds }) {
    return this.text === [card, ...cards, ...builds].join();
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
    const takeable = this.takes?.card === this.card && this.takes[list].includes(item);
    return { ...this.#pick(this[list].includes(item), change), takeable };
  }

  #pick(on, change) {
    const toggle = () => {
      change(!on);
      this.changed();
    };
    return { on, toggle: this.allowed() && toggle };
  }
}
