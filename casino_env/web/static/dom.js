// Builds elements. Text is only ever added as text.

export const $ = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((c) => c || c === 0);

/** `el("p.note", {onclick}, "text", child)`. False and null, as attribute or child, are left out. */
export function el(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (value === false || value == null) continue;
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else node.setAttribute(key, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

export function button(label, onclick, classes = "", attributes = {}) {
  return el(`button.button${classes}`, { type: "button", "data-key": label, onclick, ...attributes }, label);
}

/** Replace a node's children, and keep the focus on the one with the same `data-key`. */
export function fill(node, ...children) {
  const key = node.contains(document.activeElement) && document.activeElement.dataset.key;
  node.replaceChildren(...present(children));
  if (key) node.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

export function notify(message, ...buttons) {
  fill($("notice"), message, message && [buttons, button("Dismiss", () => notify(""))]);
}

/** Call `handle` with the keys that no dialog, field or browser shortcut has a claim on. */
export function onKey(handle) {
  document.addEventListener("keydown", (event) => {
    const claimed = event.ctrlKey || event.metaKey || event.altKey || $("dialog").open;
    if (claimed || $("game").hidden || event.target.matches("select, input:not([type=checkbox])")) return;
    if (handle(event.key)) event.preventDefault();
  });
}
