// The view of somebody at a screen who does not drive: a spectator, or an operator who watches a take.

import { element } from "../shared/dom.js";
import { Cutaway } from "../viewer/cutaway.js";
import { actionOf, framedView } from "../viewer/framing.js";
import { Orbit } from "../viewer/orbit.js";
import { isForControl } from "./focus.js";

/** The task's own camera. */
export const OVERVIEW = "scene";
const ORBIT = "";
/** Right and up. These keys look around while one drives, too. */
const NUDGES = { KeyI: [0, 1], KeyJ: [-1, 0], KeyK: [0, -1], KeyL: [1, 0] };
const ZOOMS = { "+": 1, "=": 1, "-": -1 };

function cameraLabel(name) {
  if (name === ORBIT) return "Orbit view";
  if (name === OVERVIEW) return "Fixed overview";
  const [owner, camera] = name.split("/");
  return camera ? `${owner} · ${camera.replaceAll("_", " ")}` : owner.replaceAll("_", " ");
}

/** Renders the orbit view, or the camera that is chosen in the panel. */
export class Onlooker {
  #viewer;
  #orbit = new Orbit(element("stage"), () => {});
  #cutaway = null;
  #cameras = {};
  #needsFraming = true;

  /** @param {import("../viewer/viewer.js").Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    this.#orbit.controls.enabled = false;
    new ResizeObserver(() => this.#reframeUnlessMoved()).observe(element("stage"));
    addEventListener("keydown", (event) => this.#onKey(event));
  }

  /** The name of the chosen camera, or "" for the orbit view. */
  get cameraName() {
    return element("camera").value;
  }

  /** @returns {import("three").PerspectiveCamera} The scene's camera of that name. */
  camera(name) {
    return this.#cameras[name];
  }

  /** Call it for each new scene. */
  mount() {
    const { model } = this.#viewer;
    const names = Object.keys(model.scene.cameras);
    const chosen = this.cameraName;
    const option = (name) => new Option(cameraLabel(name), name, false, name === chosen);
    element("camera").replaceChildren(...[ORBIT, ...names].map(option));
    this.#cameras = {};
    for (const name of names) this.#cameras[name] = this.#viewer.mountedCamera(name);
    this.#cutaway = new Cutaway(model, model.scene.room_half_size_m);
    this.#reframeUnlessMoved();
  }

  /** @param {boolean} isUsed Otherwise the mouse and the keys are the robot's. */
  use(isUsed) {
    const orbits = isUsed && this.cameraName === ORBIT;
    this.#orbit.controls.enabled = orbits;
    element("stage").classList.toggle("orbits", orbits);
    element("orbit-note").hidden = !orbits;
  }

  /** @param {Float32Array} pose Find a view of it, if one is due. This poses the model. */
  frame(pose) {
    if (!this.#needsFraming || !this.#orbit.controls.enabled) return;
    const { model } = this.#viewer;
    const { camera } = this.#orbit;
    camera.aspect = element("stage").clientWidth / element("stage").clientHeight;
    this.#orbit.setView(framedView(model, this.#cutaway, actionOf(model, [pose]), camera));
    this.#cutaway.close();
    this.#needsFraming = false;
  }

  render() {
    if (this.cameraName !== ORBIT) {
      this.#viewer.render(this.camera(this.cameraName), element("stage"));
      return;
    }
    this.#cutaway.openTowards(this.#orbit.camera.position);
    this.#viewer.render(this.#orbit.camera, element("stage"));
    this.#cutaway.close();
  }

  #reframeUnlessMoved() {
    if (!this.#orbit.isMoved) this.#needsFraming = true;
  }

  #onKey(event) {
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey);
    if (!this.#orbit.controls.enabled || !isPlain || isForControl(event)) return;
    if (event.code in NUDGES) this.#orbit.nudge(...NUDGES[event.code], event.shiftKey);
    if (event.key in ZOOMS) this.#orbit.zoom(ZOOMS[event.key]);
    if (event.code === "KeyO") this.#needsFraming = true;
  }
}
