// Talks to the server. An error has a message for the player, and the HTTP status or `unanswered`.

import { answered } from "./notice.js";

const lost = () => {
  const error = new Error("The server does not answer. Is casino still running in the terminal?");
  throw Object.assign(error, { unanswered: true });
};

export async function api(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}`, body && post).catch(lost);
  answered();
  if (response.ok) return response.json().catch(lost);
  const { error } = await response.json().catch(() => ({ error: "The server failed. The terminal says why." }));
  throw Object.assign(new Error(error), { status: response.status });
}

/** A query string of the settings that have a value. */
export function query(settings) {
  const given = Object.entries(settings).filter(([, value]) => value || value === 0);
  return given.length ? `?${new URLSearchParams(given)}` : "";
}
