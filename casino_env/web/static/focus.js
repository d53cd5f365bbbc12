// Puts the focus somewhere useful when whatever had it is gone.

import { $ } from "./dom.js";

// By screen, the first of these that is there. The status only holds the focus until there is better.
const HOMES = {
  setup: ["[name=seat-1]"],
  list: ["a.open", "[name=bot]"],
  play: [".south .hand button", "#actions .primary", "#tools .toggle", "#status"],
  replay: ["#tools .primary"],
};

export function restoreFocus() {
  const active = document.activeElement;
  if ($("dialog").open || !(active === document.body || active.closest("#status, #dialog, [hidden]"))) return;
  const homes = HOMES[document.body.dataset.screen].map((selector) => document.querySelector(selector));
  homes.find(Boolean)?.focus({ preventScroll: true });
}
