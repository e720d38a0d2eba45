// Carries the operator's room along with the robot.
// Inside the room, the head moves without waiting for the network.

import * as THREE from "../vendor/three.module.js";
import { place } from "../viewer/shapes.js";

const { lerp } = THREE.MathUtils;
const SMOOTHING_S = 0.1; // takes the edge off the gait's sway
const UP = new THREE.Vector3(0, 0, 1);
// From a headset's axes (y up, -z ahead) to the scene's (z up, x ahead).
const FROM_XR = new THREE.Quaternion(0.5, -0.5, -0.5, 0.5);
const IDENTITY_VIEW = { x: 0, y: 0, z: 0, yaw: 0, scale: 1 };

/** The yaw in the scene of the direction `ahead`, which is in the object's frame. */
function headingOf(object, ahead) {
  const { x, y } = ahead.transformDirection(object.matrixWorld);
  return Math.atan2(y, x);
}

function wrapAngle(angle) {
  return Math.atan2(Math.sin(angle), Math.cos(angle));
}

/** The parent of the camera. Its children are placed in the operator's tracking space. */
export class Rig extends THREE.Group {
  #base = new THREE.Vector3();
  #yaw = 0;
  #view = null;

  /**
   * Follow the operator's robot smoothly, level and on the floor whatever the pelvis does.
   * @param {THREE.Object3D} pelvis
   * @param {import("./link.js").View} view
   * @param {number} elapsedS The time since the last call. Infinity makes it jump.
   */
  followRobot(pelvis, view, elapsedS) {
    const blend = 1 - Math.exp(-elapsedS / SMOOTHING_S);
    const belowPelvis = pelvis.getWorldPosition(new THREE.Vector3()).setZ(0);
    const pelvisYaw = headingOf(pelvis, new THREE.Vector3(1, 0, 0));
    this.#base.lerp(belowPelvis, blend);
    this.#yaw += blend * wrapAngle(pelvisYaw - this.#yaw);

    // The server drags the view's origin after an operator who takes a step.
    const recalibrated = view.yaw !== this.#view?.yaw;
    if (recalibrated) {
      this.#view = view;
    } else {
      const x = lerp(this.#view.x, view.x, blend);
      const z = lerp(this.#view.z, view.z, blend);
      this.#view = { ...view, x, z };
    }
    this.#placeRoom(this.#view);
  }

  /**
   * For a spectator. On a screen, the view is the camera's. In a headset, they stand below it.
   * @param {import("../viewer/visual_model.js").VisualModel} model
   * @param {string} name The name of one of the scene's cameras.
   * @param {boolean} inHeadset
   */
  followCamera(model, name, inHeadset) {
    const camera = model.scene.cameras[name];
    const eye = place(new THREE.Object3D(), camera);
    model.bodies[camera.body].add(eye);
    eye.updateWorldMatrix(true, false);
    eye.matrixWorld.decompose(this.position, this.quaternion, this.scale);
    if (inHeadset) {
      this.#base.copy(this.position).setZ(0);
      this.#yaw = headingOf(eye, new THREE.Vector3(0, 0, -1));
      this.#placeRoom(IDENTITY_VIEW);
    }
    eye.removeFromParent();
  }

  /** Put the view's point of the room on the base. */
  #placeRoom({ x, y, z, yaw, scale }) {
    this.quaternion.setFromAxisAngle(UP, this.#yaw - yaw).multiply(FROM_XR);
    this.scale.setScalar(scale);
    const toBase = new THREE.Vector3(x, y, z).applyQuaternion(this.quaternion);
    this.position.copy(this.#base).addScaledVector(toBase, -scale);
  }
}
