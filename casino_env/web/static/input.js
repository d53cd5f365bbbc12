// The keyboard and the pointer: which keys a screen gets, and when it may take the focus away.

import { $, el, fill } from "./dom.js";
import { notify } from "./notice.js";

const DOUBLE_TAP = { milliseconds: 600, pixels: 20 };

let presses = []; // the last two of a pointer, the later first
let pressed = null; // a promise while a pointer is down
let keyTarget = null; // where the key that is held went down

/** Resolves once no click or tap is under way. */
export const released = () => pressed;

/** Whether a click may be meant for what was in this place before: it is the second of a double tap on that. */
export function stray({ detail, currentTarget }) {
  const [now, before] = presses;
  if (!detail || !now) return false; // a key
  if (!before || before.target === currentTarget) return false;
  return now.timeStamp - before.timeStamp < DOUBLE_TAP.milliseconds && Math.hypot(now.x - before.x, now.y - before.y) < DOUBLE_TAP.pixels;
}

/** Call `handle` with the keys that no dialog, half-typed field or browser shortcut has a claim on. */
export function listen(handle) {
  document.addEventListener("keydown", (event) => {
    const { key, target, repeat } = event;
    if (!repeat) keyTarget = target;
    // A held key must not run on into whatever has the focus next.
    if (target !== keyTarget && (key === "Enter" || key === " ")) return event.preventDefault();
    const typing = target.matches("input[type=text]") && (target.value !== target.defaultValue || event.shiftKey);
    if (event.ctrlKey || event.metaKey || event.altKey || $("dialog").open || typing) return;
    const action = handle(key);
    if (!action) return;
    event.preventDefault();
    notify();
    action();
  });
  let release;
  document.addEventListener("pointerdown", ({ target, timeStamp, x, y }) => {
    presses = [{ target, timeStamp, x, y }, presses[0]];
    if (target.closest("button, a")) pressed ??= new Promise((resolve) => (release = resolve));
  });
  for (const type of ["pointerup", "pointercancel", "contextmenu"]) {
    document.addEventListener(type, () => {
      pressed = null;
      setTimeout(release, 100); // the click comes after this event, and a tap's a little later still
    });
  }
}

/** `keys` maps the keys, with spaces between them, to what they do. */
export function showKeys(keys) {
  const entry = ([names, does]) => el("span", null, names.split(" ").map((name) => el("kbd", null, name)), ` ${does}`);
  fill($("keys"), Object.entries(keys).map(entry));
}
