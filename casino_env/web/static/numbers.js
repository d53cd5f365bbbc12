// Numbers as the page writes them.

export const count = (number) => number.toLocaleString("en");

/** With its sign: +1.5, −2.0 or 0.0. */
export function signed(number, digits = 1) {
  const size = Math.abs(number).toFixed(digits);
  return `${Number(size) ? (number < 0 ? "−" : "+") : ""}${size}`;
}

/** A chance in whole percent. Only a certainty is 0% or 100%. */
export function percent(chance) {
  const whole = Math.round(100 * chance);
  return whole === 0 && chance > 0 ? "<1%" : whole === 100 && chance < 1 ? ">99%" : `${whole}%`;
}

/** A move's margin, and in a match its chance of winning before that. */
export const outlook = ({ margin, chance }) => (chance === null ? signed(margin) : `${percent(chance)} ${signed(margin)}`);

/** The same, with a word for each figure. */
export const outlookInWords = ({ margin, chance }) => `${chance === null ? "" : `${percent(chance)} to win, `}margin ${signed(margin)}`;

/** What a verdict says that its move lost: chance in a match, unless it lost only points. */
export function lost({ loss, chance_lost, better }, unit = "") {
  if (chance_lost === null || (better && !chance_lost)) return signed(-loss) + unit;
  return `${signed(-100 * chance_lost, 0)}%`;
}

export const clamp = (number, low, high) => Math.max(low, Math.min(number, high));
