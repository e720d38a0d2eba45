// A second view of the selected hand. It shows the depth that a flat screen hides.

import { element } from "../shared/dom.js";
import * as THREE from "../vendor/three.module.js";
import { newCamera } from "../viewer/viewer.js";
import { isForControl } from "./focus.js";
import { labelButton } from "./panel.js";

const SIDES = ["left", "right"];
const VIEWS = ["side", "top", "wrist"];
const LABELS = { side: "From the side", top: "From above", wrist: "Wrist camera" };
const FOVY_DEG = 45;
const DISTANCE_M = 0.45;
const LOOK_AHEAD_M = 0.04;
const WRIST_NEAR_M = 0.004; // what the hand holds comes that close
const UP = new THREE.Vector3(0, 0, 1);

/** The camera of the inset, and the button and the key that choose its view. */
export class CloseUp {
  #view = VIEWS.find((view) => view === localStorage.getItem("close-up")) ?? VIEWS[0];
  #camera = newCamera(FOVY_DEG);
  #wristCameras = [];

  constructor() {
    labelButton("inset-view", LABELS[this.#view], "N");
    element("inset-view").onclick = () => this.#nextView();
    addEventListener("keydown", (event) => {
      const isPlain = !(event.repeat || event.ctrlKey || event.metaKey || event.altKey);
      if (event.code === "KeyN" && isPlain && !isForControl(event)) this.#nextView();
    });
  }

  /**
   * Call it for each new scene.
   * @param {import("../viewer/viewer.js").Viewer} viewer
   * @param {string} seat
   */
  mount(viewer, seat) {
    this.#wristCameras = SIDES.map((side) => viewer.mountedCamera(`${seat}/${side}_wrist`));
    for (const camera of this.#wristCameras) camera.near = WRIST_NEAR_M;
  }

  /**
   * @param {number} side 0 is the left hand, and 1 the right.
   * @param {THREE.Vector3} graspPoint That hand's.
   * @param {number} heading The robot's yaw.
   * @returns {THREE.PerspectiveCamera}
   */
  camera(side, graspPoint, heading) {
    if (this.#view === "wrist") return this.#wristCameras[side];
    const camera = this.#camera;
    const ahead = new THREE.Vector3(Math.cos(heading), Math.sin(heading), 0);
    const target = graspPoint.clone().addScaledVector(ahead, LOOK_AHEAD_M);
    let toCamera = UP;
    if (this.#view === "side") {
      // From outside, a little ahead and above, so that the hand does not hide what it grasps.
      const outward = ahead
        .clone()
        .cross(UP)
        .multiplyScalar(side === 0 ? -1 : 1);
      toCamera = outward.addScaledVector(ahead, 0.45).addScaledVector(UP, 0.6).normalize();
    }
    camera.position.copy(target).addScaledVector(toCamera, DISTANCE_M);
    camera.up.copy(this.#view === "side" ? UP : ahead);
    camera.lookAt(target);
    return camera;
  }

  #nextView() {
    this.#view = VIEWS[(VIEWS.indexOf(this.#view) + 1) % VIEWS.length];
    localStorage.setItem("close-up", this.#view);
    labelButton("inset-view", LABELS[this.#view], "N");
  }
}
