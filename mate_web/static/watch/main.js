// Starts the player: from the episode in this file, or from what the server has.

import { element, embeddedData } from "../shared/dom.js";
import { readAddress } from "./address.js";
import { Connection } from "./connection.js";
import { bindKeys } from "./keys.js";
import { Live } from "./live.js";
import { reveal, showTrouble } from "./panels.js";
import { Replay } from "./replay.js";
import { SceneView } from "./scene_view.js";
import { Store } from "./store.js";

/** A notebook may have more players than a browser has 3D views, and each takes time to start. */
function scrolledIntoView() {
  return new Promise((resolve) => {
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      resolve();
    });
    observer.observe(document.body);
  });
}

async function playFile({ threeLicence, meshes, replay: data }) {
  await scrolledIntoView();
  const view = new SceneView();
  const replay = new Replay(view);
  view.viewer.setMeshes(meshes[view.viewer.detail] ?? meshes.near ?? {});
  element("licence-text").textContent = threeLicence;
  reveal("licence");
  bindKeys([...replay.bindings, ...view.bindings]);
  replay.show(data, readAddress().timeS);
  addEventListener("hashchange", () => replay.waitAt(readAddress().timeS ?? 0));
}

async function joinServer() {
  const { token } = readAddress();
  addEventListener("hashchange", () => {
    if (readAddress().token !== token) location.reload();
  });
  if (!token) {
    throw new Error("This link lacks its token. Use the whole link that is in the terminal.");
  }
  const view = new SceneView();
  await view.viewer.loadMeshes();
  const connection = new Connection(token);
  let source = null;
  connection.onClose = (text, mayRecover) => {
    showTrouble(text, { offersReload: mayRecover });
    source?.disconnect();
  };
  connection.handlers.welcome = (kind) => {
    source = kind === "live" ? new Live(connection, view) : new Store(connection, view);
    bindKeys([...source.bindings, ...view.bindings]);
  };
}

const [file] = embeddedData() ?? [];
const started = file ? playFile(file) : joinServer();
started.catch((error) => showTrouble(error.message));
