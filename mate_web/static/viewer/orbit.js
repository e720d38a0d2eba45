// A camera that orbits a point, by mouse, touch and keyboard.

import { OrbitControls } from "../vendor/OrbitControls.js";
import { newCamera } from "./viewer.js";

const FOVY_DEG = 42;
const TURN_RAD = Math.PI / 24;
const PAN_PX = 30;
const ZOOM_FACTOR = 0.88;

/** The `camera`, and its `controls`. */
export class Orbit {
  camera = newCamera(FOVY_DEG);
  /** Whether the user has moved the camera since `setView`. */
  isMoved = false;

  /**
   * @param {HTMLElement} area It takes the mouse and the fingers.
   * @param {() => void} onChange Called when the camera has moved.
   */
  constructor(area, onChange) {
    this.camera.up.set(0, 0, 1);
    this.controls = new OrbitControls(this.camera, area);
    this.controls.minDistance = 0.3;
    this.controls.maxDistance = 30;
    this.controls.maxPolarAngle = Math.PI / 2;
    this.controls.zoomToCursor = true;
    this.controls.addEventListener("change", () => {
      this.isMoved = true;
      onChange();
    });
  }

  /** @param {import("./framing.js").View} view */
  setView({ eye, target }) {
    this.camera.position.copy(eye);
    this.controls.target.copy(target);
    this.controls.update();
    this.isMoved = false;
  }

  /**
   * Move the camera by one step, as a key does.
   * @param {number} right 1, 0 or -1.
   * @param {number} up Likewise.
   * @param {boolean} pans Whether the point that it orbits moves too.
   */
  nudge(right, up, pans) {
    if (pans) {
      this.controls.pan(-right * PAN_PX, up * PAN_PX);
    } else {
      this.controls.rotateLeft(-right * TURN_RAD);
      this.controls.rotateUp(up * TURN_RAD);
    }
  }

  /** @param {number} steps Towards the point that it orbits, or away if negative. */
  zoom(steps) {
    this.controls.dollyIn(ZOOM_FACTOR ** steps);
  }
}
