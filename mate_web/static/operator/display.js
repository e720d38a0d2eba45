// What an operator or a spectator sees, on the screen or in the headset.

import { newCamera, Viewer } from "../viewer/viewer.js";
import { Markers } from "./markers.js";
import { Rig } from "./rig.js";

const OPERATOR_FOVY_DEG = 85;
const IDENTITY_POSE = [0, 0, 0, 0, 0, 0, 1];

/** The viewer, with a camera that rides on the operator's robot. */
export class Display {
  rig = new Rig();
  /** The camera whose view a spectator has. */
  cameraName = "scene";
  #camera = newCamera(OPERATOR_FOVY_DEG);
  #markers = null;
  #seat = null;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.viewer = new Viewer(canvas);
    this.viewer.renderer.xr.enabled = true;
    this.rig.add(this.#camera);
    this.viewer.world.add(this.rig);
  }

  /**
   * Replace the scene.
   * @param {object} scene The `scene` message.
   * @param {object} welcome The `welcome` message.
   */
  show(scene, { seat, cameras }) {
    this.viewer.show(scene, seat);
    this.#seat = seat;
    this.#markers = seat ? new Markers(this.viewer.model, seat, cameras[seat]) : null;
  }

  /**
   * @param {import("./link.js").Frame | null} frame The newest frame.
   * @param {number[] | undefined} head The pose to render from on a screen. A headset has its own.
   * @param {number} elapsedS The time since the last call.
   */
  render(frame, head, elapsedS) {
    if (!this.viewer.model) return;
    const inHeadset = this.viewer.renderer.xr.isPresenting;
    if (frame) this.#applyFrame(frame, inHeadset, elapsedS);
    if (!inHeadset) this.#placeCamera(head ?? IDENTITY_POSE);
    this.viewer.render(this.#camera);
  }

  #applyFrame(frame, inHeadset, elapsedS) {
    const { model } = this.viewer;
    const jumped = model.pose(frame, elapsedS);
    if (this.#seat) {
      const pelvis = model.root.getObjectByName(`${this.#seat}/pelvis`);
      this.rig.followRobot(pelvis, frame.view, jumped ? Number.POSITIVE_INFINITY : elapsedS);
      this.#markers.update();
    } else {
      this.rig.followCamera(model, this.cameraName, inHeadset);
    }
  }

  #placeCamera(pose) {
    const camera = this.#camera;
    const { cameras } = this.viewer.model.scene;
    camera.position.fromArray(pose);
    camera.quaternion.fromArray(pose, 3);
    camera.fov = this.#seat ? OPERATOR_FOVY_DEG : cameras[this.cameraName].fovy;
  }
}
