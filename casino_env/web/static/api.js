// Talks to the server. An error has a message for the player, and the HTTP status.

export async function api(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}`, body && post).catch(() => {
    throw new Error("The server does not answer. Is casino still running in the terminal?");
  });
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({ error: "The server failed. The terminal says why." }));
  throw Object.assign(new Error(error), { status: response.status });
}
