// The scene in 3D: an orbit view, and each robot's own camera beside it.

import { element, make } from "../shared/dom.js";
import * as THREE from "../vendor/three.module.js";
import { Cutaway } from "../viewer/cutaway.js";
import { actionOf, framedView } from "../viewer/framing.js";
import { Orbit } from "../viewer/orbit.js";
import { Viewer } from "../viewer/viewer.js";
import { IS_FRAMED } from "./address.js";
import { showTrouble } from "./panels.js";

const CONTEXT_LOST =
  "The browser has taken the 3D view away. It allows only about 16 at once, so close some others.";

/**
 * Lay out pictures beside the orbit view, or in its place.
 * @param {string[]} captions
 * @param {boolean} hasOrbit
 * @returns {HTMLElement[]} An element for each picture.
 */
export function layOutCameras(captions, hasOrbit) {
  const figures = captions.map((caption) => make("figure", {}, make("figcaption", {}, caption)));
  element("stage").classList.toggle("flat", !hasOrbit);
  const count = Math.max(figures.length, 1);
  const mostRows = hasOrbit ? Math.max(2, Math.ceil(Math.sqrt(count))) : 1;
  const columns = Math.ceil(count / mostRows);
  element("cameras").style.setProperty("--columns", columns);
  element("cameras").style.setProperty("--rows", Math.ceil(count / columns));
  element("cameras").replaceChildren(...figures);
  return figures;
}

function inWords(name) {
  return name.replaceAll("_", " ");
}

/** Renders only when something has changed. */
export class SceneView {
  viewer = new Viewer(element("canvas"));
  #orbit = new Orbit(element("orbit"), () => this.#invalidate());
  #cutaway = null;
  #action = null;
  #pose = null;
  #insets = [];
  #isShown = false;
  #isScheduled = false;
  #awaitsTextures = false;

  constructor() {
    const { renderer, world } = this.viewer;
    world.background = new THREE.Color(getComputedStyle(document.body).backgroundColor);
    renderer.shadowMap.autoUpdate = false; // all the cameras share one
    THREE.DefaultLoadingManager.onStart = () => {
      this.#awaitsTextures = true;
    };
    THREE.DefaultLoadingManager.onLoad = () => {
      this.#awaitsTextures = false;
      this.#invalidate();
    };
    new ResizeObserver(() => this.#refit()).observe(element("orbit"));
    new ResizeObserver(() => this.#render()).observe(element("canvas")); // resizing clears it
    element("canvas").addEventListener("webglcontextlost", () => {
      showTrouble(CONTEXT_LOST, { tone: "warning", offersReload: true });
    });
    element("camera").onchange = () => this.#mountCameras();
    element("frame").onclick = () => this.#resetView();
    if (IS_FRAMED) this.#zoomOnlyAfterClick();
  }

  /** @returns {import("./keys.js").Binding[]} */
  get bindings() {
    const nudge = (right, up) => (event) => this.#orbit.nudge(right, up, event.shiftKey);
    const zoom = (steps) => () => this.#orbit.zoom(steps);
    return [
      {
        labels: ["W", "A", "S", "D"],
        text: "Orbit, or drag. To pan, hold Shift or use two fingers.",
        actions: { w: nudge(0, 1), a: nudge(-1, 0), s: nudge(0, -1), d: nudge(1, 0) },
        repeats: true,
      },
      {
        labels: ["+", "-"],
        text: "Zoom, or use the wheel, or pinch",
        actions: { "+": zoom(1), "=": zoom(1), "-": zoom(-1) },
        repeats: true,
      },
      { labels: ["F"], text: "Reset the view", actions: { f: () => this.#resetView() } },
      { labels: ["C"], text: "The robots' next camera", actions: { c: () => this.#nextCamera() } },
    ];
  }

  /**
   * Replace the scene. Then call `frame` and `setPose`.
   * @param {{scene: object, roomHalfSizeM: number[] | null}} room
   * @param {string} camera The robots' camera, unless the user has chosen one before.
   */
  show({ scene, roomHalfSizeM }, camera) {
    delete element("stage").dataset.rendered;
    this.viewer.show(scene);
    this.#cutaway = new Cutaway(this.viewer.model, roomHalfSizeM);
    this.#isShown = true;
    this.#pose = null;
    const prefix = `${Object.keys(scene.hands)[0]}/`;
    const options = Object.keys(scene.cameras)
      .filter((name) => name.startsWith(prefix))
      .map((name) => name.slice(prefix.length))
      .map((name) => new Option(`${inWords(name)} camera`, name));
    const chosen = element("camera").value || camera;
    element("camera").replaceChildren(...options);
    element("camera").value = chosen;
    this.#mountCameras();
  }

  /** Leave the place to the frames of a real camera. */
  hide() {
    this.#isShown = false;
  }

  /**
   * Show all of the action, unless the user has moved the camera.
   * @param {Float32Array[]} poses Some of the episode's.
   */
  frame(poses) {
    this.#action = actionOf(this.viewer.model, poses);
    this.#refit();
  }

  /** @param {Float32Array} pose qpos, mocap_pos and mocap_quat. */
  setPose(pose) {
    this.#pose = pose;
    this.#invalidate();
  }

  /** Or the wheel could not scroll past the player in a notebook. */
  #zoomOnlyAfterClick() {
    const follow = () => {
      this.#orbit.controls.enableZoom = document.hasFocus();
    };
    addEventListener("focus", follow);
    addEventListener("blur", follow);
    follow();
  }

  #refit() {
    if (!this.#orbit.isMoved) this.#resetView();
  }

  #resetView() {
    const { clientWidth, clientHeight } = element("orbit");
    if (!this.#action || clientWidth * clientHeight === 0) return;
    const { camera } = this.#orbit;
    const { model } = this.viewer;
    const now = actionOf(model, this.#pose ? [this.#pose] : []);
    const action = {
      points: [...this.#action.points, ...now.points],
      chests: [...this.#action.chests, ...now.chests],
    };
    camera.aspect = clientWidth / clientHeight;
    this.#orbit.setView(framedView(model, this.#cutaway, action, camera));
    this.#invalidate();
  }

  #nextCamera() {
    if (!this.#isShown) return;
    const select = element("camera");
    select.selectedIndex = (select.selectedIndex + 1) % select.length;
    this.#mountCameras();
  }

  #mountCameras() {
    const { model } = this.viewer;
    const name = element("camera").value;
    const robots = Object.keys(model.scene.hands).filter(
      (robot) => `${robot}/${name}` in model.scene.cameras,
    );
    const captions = robots.map((robot) => `${robot} · ${inWords(name)}`);
    const areas = layOutCameras(captions, true);
    for (const { camera } of this.#insets) camera.removeFromParent();
    this.#insets = robots.map((robot, index) => {
      const camera = this.viewer.mountedCamera(`${robot}/${name}`);
      return { camera, area: areas[index] };
    });
    this.#invalidate();
  }

  #invalidate() {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    requestAnimationFrame(() => {
      this.#isScheduled = false;
      this.#render();
    });
  }

  #render() {
    if (!this.#isShown || !this.#pose || this.#awaitsTextures) return;
    const { viewer } = this;
    viewer.model.pose({ pose: this.#pose, tick: 0 }, 0);
    viewer.renderer.shadowMap.needsUpdate = true;
    this.#cutaway.openTowards(this.#orbit.camera.position);
    viewer.render(this.#orbit.camera, element("orbit"));
    this.#cutaway.close();
    for (const { camera, area } of this.#insets) viewer.render(camera, area);
    element("stage").dataset.rendered = viewer.detail;
  }
}
