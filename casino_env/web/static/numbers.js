// Numbers as the page writes them.

export const count = (number) => number.toLocaleString("en");

/** With its sign: +1.5, −2.0 or 0.0. */
export function signed(number, digits = 1) {
  const size = Math.abs(number).toFixed(digits);
  return `${Number(size) ? (number < 0 ? "−" : "+") : ""}${size}`;
}

export const clamp = (number, low, high) => Math.max(low, Math.min(number, high));
