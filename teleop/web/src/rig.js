// Carries the operator's room along with the robot. Inside it, the head moves without waiting for anything.

import * as THREE from "../vendor/three.module.js";
import { place } from "./shapes.js";

const STEADYING_S = 0.1; // takes the edge off the gait's sway
const UP = new THREE.Vector3(0, 0, 1);
// A headset has y up and -z ahead.
const FROM_XR = new THREE.Quaternion(0.5, -0.5, -0.5, 0.5);

function headingOf(object, ahead) {
  const { x, y } = ahead.transformDirection(object.matrixWorld);
  return Math.atan2(y, x);
}

export class Rig extends THREE.Group {
  #base = new THREE.Vector3();
  #yaw = 0;
  #view = null;

  #put({ x, y, z, yaw, scale }) {
    this.quaternion.setFromAxisAngle(UP, this.#yaw - yaw).multiply(FROM_XR);
    this.scale.setScalar(scale);
    this.position.set(x, y, z).applyQuaternion(this.quaternion).multiplyScalar(-scale).add(this.#base);
  }

  /** It stays level and on the floor, whatever the pelvis does. */
  ride(pelvis, view, elapsedS) {
    const share = 1 - Math.exp(-elapsedS / STEADYING_S);
    this.#base.lerp(pelvis.getWorldPosition(new THREE.Vector3()).setZ(0), share);
    const turn = headingOf(pelvis, new THREE.Vector3(1, 0, 0)) - this.#yaw;
    this.#yaw += share * Math.atan2(Math.sin(turn), Math.cos(turn));
    // The server drags the view's origin after an operator who takes a step.
    const dragged = view.yaw === this.#view?.yaw ? share : 1;
    const [x, z] = ["x", "z"].map((axis) => THREE.MathUtils.lerp(this.#view?.[axis] ?? 0, view[axis], dragged));
    this.#view = { ...view, x, z };
    this.#put(this.#view);
  }

  /** For a spectator: on a screen, the view is that camera's; in a headset, they stand below it. */
  watch(stage, name, inHeadset) {
    const camera = stage.scene.cameras[name];
    const eye = place(new THREE.Object3D(), camera);
    stage.bodies[camera.body].add(eye);
    eye.updateWorldMatrix(true, false);
    eye.matrixWorld.decompose(this.position, this.quaternion, this.scale);
    if (inHeadset) {
      this.#base.copy(this.position).setZ(0);
      this.#yaw = headingOf(eye, new THREE.Vector3(0, 0, -1));
      this.#put({ x: 0, y: 0, z: 0, yaw: 0, scale: 1 });
    }
    eye.removeFromParent();
  }
}
