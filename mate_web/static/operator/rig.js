// Carries the operator's room along with the robot.
// Inside the room, the head moves without waiting for the network.

import * as THREE from "../vendor/three.module.js";

const { lerp } = THREE.MathUtils;
const SMOOTHING_S = 0.1; // takes the edge off the gait's sway
const UP = new THREE.Vector3(0, 0, 1);
// From a headset's axes (y up, -z ahead) to the scene's (z up, x ahead).
const FROM_XR = new THREE.Quaternion(0.5, -0.5, -0.5, 0.5);

/**
 * @param {THREE.Object3D} object
 * @param {THREE.Vector3} ahead A direction in the object's frame.
 * @returns {number} The yaw of that direction in the scene.
 */
export function headingOf(object, ahead = new THREE.Vector3(1, 0, 0)) {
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
    const pelvisYaw = headingOf(pelvis);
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
   * For an onlooker in a headset, who stands on the floor and faces the way a camera does.
   * @param {THREE.Camera} camera One of the scene's.
   * @param {import("./link.js").View} view Where the onlooker is in their room.
   */
  standBelow(camera, view) {
    camera.getWorldPosition(this.#base).setZ(0);
    this.#yaw = headingOf(camera, new THREE.Vector3(0, 0, -1));
    this.#placeRoom(view);
  }

  /** Put the view's point of the room on the base. */
  #placeRoom({ x, y, z, yaw, scale }) {
    this.quaternion.setFromAxisAngle(UP, this.#yaw - yaw).multiply(FROM_XR);
    this.scale.setScalar(scale);
    const toBase = new THREE.Vector3(x, y, z).applyQuaternion(this.quaternion);
    this.position.copy(this.#base).addScaledVector(toBase, -scale);
  }
}
