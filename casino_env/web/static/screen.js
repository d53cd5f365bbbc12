// Changes from one screen to another.

import { closeDialog } from "./dialogs.js";
import { $, fill } from "./dom.js";

const PARTS = ["score", "menu", "felt", "status", "tools", "actions", "advice", "study", "chooser", "log", "keys"];
const CONTAINERS = { setup: "setup", list: "list", play: "game", replay: "game" };

/** Leave the screen empty, and at its top. */
export function showScreen(name) {
  closeDialog();
  document.activeElement.blur();
  for (const part of PARTS) fill($(part));
  for (const id of Object.values(CONTAINERS)) $(id).hidden = id !== CONTAINERS[name];
  document.body.dataset.screen = name;
  scrollTo(0, 0);
}
