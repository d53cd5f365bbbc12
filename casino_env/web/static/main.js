// Shows what the address names: the setup form or a game, or else the list of records or a replay.

import { api } from "./api.js";
import { $ } from "./dom.js";
import { restoreFocus } from "./focus.js";
import { GameList } from "./game_list.js";
import { listen } from "./input.js";
import { rememberPace } from "./motion.js";
import { notify, watchNotices } from "./notice.js";
import { Play } from "./play.js";
import { Replay } from "./replay.js";
import { showScreen } from "./screen.js";
import { Setup } from "./setup.js";

let screen = null;

function tableRoutes(form) {
  const setup = new Setup(form, (frame) => (location.hash = frame.id));
  return async (address) => {
    screen?.close();
    screen = null;
    const frame = address && (await api(`games/${encodeURIComponent(address)}`).catch(notify));
    if (address !== location.hash.slice(1)) return;
    showScreen(frame ? "play" : "setup");
    if (frame) screen = new Play(frame);
    else setup.draw();
  };
}

function replayRoutes(library) {
  const list = new GameList(library);
  const replay = new Replay(library, list);
  if (library.records === 1 && !location.hash) history.replaceState(null, "", "#1/1/0");
  return (address) => {
    const [path, ...settings] = address.split("?");
    const wanted = path ? replay : list;
    if (wanted !== screen) {
      screen?.close();
      showScreen(path ? "replay" : "list");
    }
    screen = wanted;
    screen.open(Object.fromEntries(new URLSearchParams(settings.join("?"))), path);
  };
}

async function start() {
  rememberPace();
  watchNotices();
  listen((key) => screen?.key(key));
  $("dialog").addEventListener("close", restoreFocus);
  history.scrollRestoration = "manual";
  const setup = await api("setup");
  const open = setup.records ? replayRoutes(setup) : tableRoutes(setup);
  const route = () => {
    notify();
    return open(location.hash.slice(1));
  };
  addEventListener("hashchange", route);
  await route();
}

start().catch(notify);
