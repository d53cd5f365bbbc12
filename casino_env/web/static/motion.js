// The pace of play, and cards that glide from where they were to where they are.

import { $ } from "./dom.js";

const GLIDE = 380; // milliseconds, at the normal pace
const still = matchMedia("(prefers-reduced-motion: reduce)");

export const pace = () => Number($("pace").value);

/** Wait at the chosen pace, or until the `hurry` signal is aborted. */
export function pause(milliseconds, hurry) {
  return new Promise((done) => {
    setTimeout(done, hurry?.aborted ? 0 : milliseconds * pace());
    hurry?.addEventListener("abort", done);
  });
}

export function rememberPace() {
  try {
    $("pace").value = localStorage.getItem("pace") ?? "1";
    $("pace").onchange = () => localStorage.setItem("pace", $("pace").value);
  } catch {
    // The browser forbids storage, so the choice lasts until a reload.
  }
}

function places(root) {
  const nodes = [...root.querySelectorAll("[data-card]")];
  return new Map(nodes.map((node) => [node.dataset.card, { node, box: node.getBoundingClientRect() }]));
}

function offset(box, other) {
  const x = other.left + other.width / 2 - box.left - box.width / 2;
  const y = other.top + other.height / 2 - box.top - box.height / 2;
  return `translate(${x}px, ${y}px) scale(${Math.min(other.height / box.height, 1.5)})`;
}

/** Redraw `root`. New cards come from the selector `from`, and those that leave go `to` another. */
export function glide(root, redraw, from, to) {
  if (!pace() || still.matches) return redraw();
  const before = places(root);
  redraw();
  const after = places(root);
  const timing = { duration: GLIDE * pace(), easing: "cubic-bezier(.3, .7, .3, 1)" };
  const [source, target] = [from, to].map((at) => at && root.querySelector(at)?.getBoundingClientRect());
  for (const [name, { node, box }] of after) {
    const start = before.get(name)?.box ?? source;
    if (start && (start.x !== box.x || start.y !== box.y)) node.animate({ transform: [offset(box, start), "none"] }, timing);
  }
  for (const [name, { node, box }] of before) {
    if (after.has(name) || !target) continue;
    const ghost = node.cloneNode(true);
    ghost.inert = true;
    ghost.classList.add("ghost");
    ghost.removeAttribute("data-card");
    Object.assign(ghost.style, { left: `${box.left}px`, top: `${box.top}px`, fontSize: `${box.width}px` });
    document.body.append(ghost);
    const flight = ghost.animate({ transform: ["none", offset(box, target)], opacity: [1, 1, 0.3] }, timing);
    flight.onfinish = () => ghost.remove();
  }
}
