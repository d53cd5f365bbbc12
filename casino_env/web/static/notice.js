// One notice at a time. It is about the reader's last action, so it goes with their next.

import { $, button, fill } from "./dom.js";

let shown = null;

/** Show an error or a sentence, or with neither, take the notice away. */
export function notify(what, ...buttons) {
  shown = what;
  fill($("notice"), what && [what.message ?? what, buttons, button("Dismiss", () => notify())]);
}

/** The server has answered, so a notice that it does not is no longer true. */
export function answered() {
  if (shown?.unanswered) notify();
}

export function watchNotices() {
  const acted = ({ target }) => target.closest("button, a, input, select") && !$("notice").contains(target) && notify();
  for (const type of ["click", "change"]) document.addEventListener(type, acted, { capture: true });
}
