// Shows the setup form, the game named in the address, or a replay.

import { api } from "./api.js";
import { closeDialog } from "./dialogs.js";
import { $, fill, notify, onKey } from "./dom.js";
import { rememberPace } from "./motion.js";
import { Play } from "./play.js";
import { Replay } from "./replay.js";
import { Setup } from "./setup.js";

let screen = null;

function show(id) {
  closeDialog();
  for (const part of ["score", "menu", "felt"]) fill($(part));
  for (const other of ["setup", "game"]) $(other).hidden = other !== id;
}

async function route(setup) {
  screen?.close();
  screen = null;
  notify("");
  const hash = location.hash;
  const failed = (error) => notify(error.message);
  const frame = hash && (await api(`games/${encodeURIComponent(hash.slice(1))}`).catch(failed));
  if (hash !== location.hash) return;
  show(frame ? "game" : "setup");
  if (frame) screen = new Play(frame);
  else setup.draw();
}

async function start() {
  rememberPace();
  onKey((key) => screen?.key(key));
  const form = await api("setup");
  if (form.records) {
    show("game");
    screen = new Replay(form.records);
    return;
  }
  const setup = new Setup(form, (frame) => (location.hash = frame.id));
  addEventListener("hashchange", () => route(setup));
  await route(setup);
}

start().catch((error) => notify(error.message));
