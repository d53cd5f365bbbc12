// Chooses the game and the deal of a replay, or another play of its deck.

import { query } from "./api.js";
import { button, el } from "./dom.js";
import { notify } from "./notice.js";
import { count } from "./numbers.js";

/**
 * A number to type or to step. `latest()` is the one last chosen, which may still be loading, and
 * `beside(number, by)` the one before or after another, if there is any.
 */
export function counter(label, value, most, latest, choose, beside = (number, by) => number + by) {
  const noun = label.toLowerCase();
  const exists = (number) => number >= 1 && number <= most;
  const onchange = ({ target }) => {
    const typed = target.value.trim().replaceAll(",", "");
    target.value = target.defaultValue;
    if (/^\d+$/.test(typed) && exists(typed)) choose(Number(typed));
    else notify(`Choose a ${noun} from 1 to ${count(most)}.`);
  };
  const step = (sign, by, name) => {
    const go = () => exists(beside(latest(), by)) && choose(beside(latest(), by));
    return button(sign, exists(beside(value, by)) && go, ".step", { "aria-label": `${name} ${noun}` });
  };
  return el(
    "div.counter",
    { "data-key": label },
    el("span", null, label),
    step("‹", -1, "Previous"),
    el("input", { type: "text", inputmode: "numeric", value, "aria-label": label, onchange }),
    step("›", 1, "Next"),
    el("small", null, `of ${count(most)}`),
  );
}

/** `link(game)` is the address of a game's start. */
export function otherPlays({ deck, other_plays: plays }, link) {
  const play = ({ game, players, points }) =>
    el(
      "a.item",
      { href: link(game), "data-key": game },
      el("span.number", null, game),
      el("span.name", null, players.join(", ")),
      el("span.figure", null, points.join("–")),
    );
  const all = el("a.all", { href: `#${query({ deck })}` }, `Deck ${deck}: all ${count(plays.count + 1)} plays`);
  return plays.count > 0 && el("div.plays", null, all, plays.games.map(play));
}
