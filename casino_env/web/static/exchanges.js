// What a language model was asked for a move, and what it answered.

import { closeDialog, openDialog } from "./dialogs.js";
import { button, el } from "./dom.js";

/** The calls for the move with this number, from 1. One past the last is the move that forfeited. */
export const callsFor = ({ exchanges }, number) => exchanges.filter(({ move }) => move === number - 1);

function answer({ reply, error }, random) {
  return [
    reply !== null && el("pre", null, reply || "(an empty reply)"),
    error && el("p.problem", null, reply === null ? "The call failed: " : "Refused: ", error, random && " A random move was played instead."),
  ];
}

const wasPlayed = ({ frames }, number) => number < frames.length;

export function showCalls(record, number) {
  const calls = callsFor(record, number);
  const call = (one, i) => [
    el("details", null, el("summary", null, calls.length > 1 ? `Prompt ${i + 1} of ${calls.length}` : "Prompt"), el("pre", null, one.prompt)),
    answer(one, one === calls.at(-1) && wasPlayed(record, number)),
  ];
  openDialog(`Move ${number}: prompts and replies`, el("div.calls", null, calls.map(call)), button("Close", closeDialog, ".primary"));
}

/** The last reply for the move just played, and at the end for one that forfeited. */
export function replies(record, at) {
  const numbers = wasPlayed(record, at + 1) ? [at] : [at, at + 1];
  return numbers.map((number) => {
    const calls = callsFor(record, number);
    if (!calls.length) return null;
    return el(
      "section.calls",
      null,
      el("h2", null, `Reply for move ${number}`),
      answer(calls.at(-1), wasPlayed(record, number)),
      button(calls.length > 1 ? `All ${calls.length} prompts and replies` : "Prompt and reply", () => showCalls(record, number)),
    );
  });
}
