// What opens over the table: the rules, the score sheet and the review.

import { api } from "./api.js";
import { build, card, words } from "./cards.js";
import { $, button, el, fill } from "./dom.js";
import { notify } from "./notice.js";
import { lost, outlookInWords } from "./numbers.js";

export const closeDialog = () => $("dialog").close();

let openings = 0;

/** The focus goes to the text and not to a button, so a key meant for the table presses nothing. */
export function openDialog(title, body, buttons) {
  const dialog = $("dialog");
  const text = el("div.body", { tabindex: 0, autofocus: true, "data-key": ++openings }, body);
  fill(dialog, el("h2", { id: "dialog-title" }, title), text, el("footer", null, buttons));
  if (!dialog.open) dialog.showModal();
  text.focus();
}

export function showText(title, text) {
  const field = el("textarea", { readonly: true, rows: 7, "aria-label": title }, text);
  openDialog(title, field, button("Close", closeDialog, ".primary"));
  field.focus();
  field.select();
}

export async function showRules(rules) {
  try {
    const sections = Object.entries(await api("rules", { rules })).map(([heading, lines]) => [
      el("h3", null, heading),
      el("ul", null, lines.map((line) => el("li", null, words(line)))),
    ]);
    openDialog("The rules at this table", sections, button("Close", closeDialog, ".primary"));
  } catch (error) {
    notify(error);
  }
}

export function outcome({ result, rules, sides, deal }, names = sides) {
  if (!result.match_over) return `Deal ${deal} is over`;
  if (result.winner !== null) return `${names[result.winner]} won the match`;
  return rules.target > 0 ? `The match was stopped unfinished after ${deal} deals` : "The match is a draw";
}

const row = (name, cells) => el("tr", null, el("th", { scope: "row" }, words(name)), cells);
const total = (name, numbers) => row(name, numbers.map((number) => el("td", null, number)));

function sheet(sides, rows, totals) {
  const head = el("tr", null, el("td"), sides.map((name) => el("th", { scope: "col" }, name)));
  return el("table.sheet", null, el("thead", null, head), el("tbody", null, rows), el("tfoot", null, totals));
}

export function showSheet(frame, buttons) {
  const { result, short_sides: sides, score, rules, seats, wins } = frame;
  const cell = (points, count) => el("td", null, points || "–", count != null && el("small", null, ` (${count})`));
  const rows = result.sheet.map((r) => row(r.name, r.points.map((points, i) => cell(points, r.counts?.[i]))));
  const totals = [
    total("This deal", result.points),
    rules.target > 0 && total(`Match, to ${rules.target}`, score),
    result.match_over && wins && total("Matches won", wins),
  ];
  const last = seats[result.last_capture];
  const note = last && el("p.muted", null, `${last.name} captured last, and took any cards left on the table.`);
  const counted = result.counted_out && el("p", null, words(result.counted_out));
  openDialog(outcome(frame), [sheet(sides, rows, totals), counted, note], buttons);
}

export function showForfeit({ short_sides: sides, seats, points, score, deal }, { seat, error }) {
  const totals = [total("This deal", points), deal > 1 && total("Match", score)];
  const rule = "A bot that forfeits scores nothing in the deal, and the others the most that they still could.";
  const body = [sheet(sides, [], totals), el("p", null, error), el("p.muted", null, rule)];
  openDialog(`${seats[seat].name} forfeited`, body, button("Close", closeDialog));
}

export async function showReview(frame, pending, goBack) {
  const body = el("div.review", { "aria-live": "polite" }, el("p", null, "Going over the moves…"));
  openDialog("Review", body, button("Back", goBack, ".return"));
  try {
    const { moves, mistakes, much } = await pending;
    const summary = `${mistakes.length || "None"} of ${moves} moves lost ${much}.`;
    const caveat = "These are the champion's estimates, from only what the player could know at the time.";
    fill(body, el("p", null, el("b", null, summary)), el("p.muted", null, caveat), mistakes.map((m) => mistake(frame, m)));
  } catch (error) {
    fill(body, el("p", null, error.message));
  }
}

function mistake({ seats }, verdict) {
  const { number, hand, table, builds, tops, played, better } = verdict;
  const figures = (move) => el("small.outlook", null, outlookInWords(move));
  const line = (label, ...content) => [el("dt", null, label), el("dd", null, content)];
  const built = builds.map((b) => build(b, seats[b.owner], seats[b.owner].side === seats[0].side));
  const cards = (items) => el("span.cards", null, items.length ? items : "empty");
  const top = ({ seat, card: name }) => el("span.top", null, card(name), el("small", null, seats[seat].short));
  return el(
    "section.mistake",
    null,
    el("h3", null, `Move ${number}`, el("span.loss", null, lost(verdict, " points"))),
    el(
      "dl",
      null,
      line("Table", cards([...built, ...table.map((name) => card(name))])),
      tops.length > 0 && line("Top cards", cards(tops.map(top))),
      line("Hand", cards(hand.map((name) => card(name)))),
      line("Played", words(played), " ", figures(verdict)),
      line("Better", words(better.words), " ", figures(better)),
    ),
  );
}
