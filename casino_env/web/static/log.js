// The numbered list of a deal's moves.

import { $, button, el, fill } from "./dom.js";
import { callsFor, showCalls } from "./exchanges.js";
import { clamp, lost } from "./numbers.js";
import { told } from "./table.js";

let followed = null; // the position that the log was last scrolled to

/** A move's number, its words, and each side's points if it changed them. */
function line(frame, index) {
  const { points } = frame.log[index];
  const scored = points.some((number, side) => number !== (frame.log[index - 1]?.points[side] ?? 0));
  const sides = points.map((number, side) => [side > 0 && "–", el(side ? "span.theirs" : "span.ours", null, number)]);
  return [
    el("span.number", null, index + 1),
    el("span.told", null, told(frame, frame.log[index])),
    scored && el("span.running", { title: "Points in this deal" }, sides),
  ];
}

/** The moves so far, newest first. */
export function drawLog(frame) {
  fill($("log"), frame.log.map((_, i) => el("li", { "data-key": i }, el("div.line", null, line(frame, i)))).reverse());
}

/** All the moves of a recorded deal, `at` of them played. `link(n)` is the address after n moves. */
export function drawReplayLog(record, at, review, link) {
  const last = record.frames.at(-1);
  const said = (number) => button("reply", () => showCalls(record, number), ".said", { "aria-label": `Prompts and replies for move ${number}` });
  const worst = review?.worst ?? [];
  const loss = (number) => {
    const verdict = review.verdicts.get(number);
    const classes = worst.includes(number) ? ".worst" : verdict?.better ? ".slip" : "";
    const before = { href: link(number - 1), title: "What this move lost. Shows the position before it." };
    return verdict ? el(`a.loss${classes}`, before, lost(verdict)) : el("span.loss");
  };
  const item = (_, i) =>
    el(
      i < at ? "li" : "li.later",
      { "data-key": i, "aria-current": i + 1 === at && "step" },
      el("a.line", { href: link(i + 1) }, line(last, i)),
      callsFor(record, i + 1).length > 0 && said(i + 1),
      review && loss(i + 1),
    );
  const log = $("log");
  fill(log, last.log.map(item));
  const [played, next] = [at - 1, at].map((i) => log.children[clamp(i, 0, last.log.length - 1)]);
  if (played && (followed?.last !== last || followed.at !== at)) {
    log.scrollTop = clamp(log.scrollTop, next.offsetTop + next.offsetHeight - log.clientHeight, played.offsetTop);
  }
  followed = { last, at };
}
