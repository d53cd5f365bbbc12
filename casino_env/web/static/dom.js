// Builds elements, and brings the page up to date with them. Text is only ever added as text.
//
// Screens describe all that they show, as often as they like. `fill` changes only what differs, so a
// control keeps its node, and with it the focus and a click that has begun.

export const $ = (id) => document.getElementById(id);

const EVENTS = ["onclick", "onchange", "oninput"];
const present = (children) => children.flat(Infinity).filter((c) => c || c === 0);

/** `el("p.note", {onclick}, "text", child)`. False and null, as attribute or child, are left out. */
export function el(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const svg = tag.startsWith("svg");
  const node = svg ? document.createElementNS("http://www.w3.org/2000/svg", tag.split(":").at(-1)) : document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (value === false || value == null) continue;
    if (EVENTS.includes(key)) node[key] = value;
    else if (key === "style") Object.assign(node.style, value);
    else node.setAttribute(key, value === true ? "" : value);
  }
  node.append(...present(children));
  return node;
}

/** Without `onclick` it is greyed out. It stays focusable, which a `disabled` one would not. */
export function button(label, onclick, classes = "", attributes = {}) {
  return el(`button.button${classes}`, { type: "button", "data-key": label, ...clickable(onclick), ...attributes }, label);
}

export const clickable = (onclick) => (onclick ? { onclick } : { "aria-disabled": "true" });

/** `choices` are pairs of a value and its label. */
export function select(name, choices, chosen, choose) {
  const onchange = (event) => choose(choices[event.target.selectedIndex][0]);
  const options = choices.map(([value, label]) => el("option", { value: value ?? "", selected: value === chosen }, label));
  return el("select", { name, "data-key": name, onchange }, options);
}

const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? node.classList?.[0] ?? ""}`;

/** Make a node's children like these. One with the same tag and `data-key`, or first class, is kept. */
export function fill(node, ...children) {
  const spare = new Map();
  for (const old of node.childNodes) spare.set(identity(old), [...(spare.get(identity(old)) ?? []), old]);
  const wanted = present(children).map((child) => {
    const fresh = child instanceof Node ? child : new Text(child);
    const old = spare.get(identity(fresh))?.shift();
    return old ? update(old, fresh) : fresh;
  });
  for (const unused of spare.values()) unused.forEach((old) => old.remove());
  // Moving a node blurs it, so the others move round the one that has the focus.
  let next = node.firstChild;
  for (const child of wanted) {
    if (child === next || (child.parentNode === node && child.contains(document.activeElement))) next = child.nextSibling;
    else node.insertBefore(child, next);
  }
}

function update(old, fresh) {
  if (old instanceof Text) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return old;
  }
  const { value, checked, selectedIndex } = fresh;
  const typing = old === document.activeElement && old.getAttribute("value") === fresh.getAttribute("value");
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const wanted = fresh.getAttribute(name);
    if (name === "open" || wanted === old.getAttribute(name)) continue; // the reader opens and closes
    if (name === "style") old.style.cssText = fresh.style.cssText; // the page's policy bars the attribute
    else if (wanted === null) old.removeAttribute(name);
    else old.setAttribute(name, wanted);
  }
  for (const name of EVENTS) old[name] = fresh[name];
  fill(old, [...fresh.childNodes]);
  if (old.matches("select") && old.selectedIndex !== selectedIndex) old.selectedIndex = selectedIndex;
  if (old.matches("input")) old.checked = checked;
  if (old.matches("input") && !typing && old.value !== value) old.value = value;
  return old;
}
