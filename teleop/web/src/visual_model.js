// A scene's bodies, posed from the stream. The z axis is up.

import * as THREE from "../vendor/three.module.js";
import { place, shapeMesh } from "./shapes.js";

const EASING_S = 0.015; // frames come at 50 Hz, and a display wants more
const [anchor, axis, turn] = [new THREE.Vector3(), new THREE.Vector3(), new THREE.Quaternion()];

function bend(object, joint, pose) {
  const { position, quaternion } = object;
  const at = joint.address;
  if (joint.type === "free") {
    place(object, { pos: pose.subarray(at, at + 3), quat: pose.subarray(at + 3, at + 7) });
  } else if (joint.type === "slide") {
    position.addScaledVector(axis.fromArray(joint.axis).applyQuaternion(quaternion), pose[at] - joint.zero);
  } else {
    if (joint.type === "hinge") turn.setFromAxisAngle(axis.fromArray(joint.axis), pose[at] - joint.zero);
    else turn.set(pose[at + 1], pose[at + 2], pose[at + 3], pose[at]).normalize();
    position.add(anchor.fromArray(joint.pos).applyQuaternion(quaternion));
    quaternion.multiply(turn);
    position.sub(anchor.fromArray(joint.pos).applyQuaternion(quaternion));
  }
}

export class Stage {
  #pose = null;
  #tick = 0;

  /** The head of the robot `own` is left out, since the view is from inside it. */
  constructor(scene, robotMeshes, own) {
    this.scene = scene;
    this.bodies = scene.bodies.map(({ name }) => Object.assign(new THREE.Group(), { name }));
    [this.root] = this.bodies;
    for (const [number, body] of scene.bodies.entries()) {
      if (number) this.bodies[body.parent].add(place(this.bodies[number], body));
    }
    for (const shape of scene.shapes) {
      const body = this.bodies[shape.body];
      const hidden = shape.mesh === "head_link" && body.name.startsWith(`${own}/`);
      const mesh = !hidden && shapeMesh(shape, robotMeshes);
      if (mesh) body.add(mesh);
    }
  }

  /** Returns whether it jumped there, as it does when a scene begins. */
  pose({ pose: wanted, tick }, elapsedS) {
    const jumps = !this.#pose || tick < this.#tick || tick === 0;
    const share = jumps ? 1 : 1 - Math.exp(-elapsedS / EASING_S);
    this.#pose ??= new Float32Array(wanted.length);
    this.#tick = tick;
    const [pose, { nq, nmocap }] = [this.#pose, this.scene];
    for (let i = 0; i < pose.length; i++) pose[i] += share * (wanted[i] - pose[i]);
    for (const [number, body] of this.scene.bodies.entries()) {
      const object = this.bodies[number];
      if (body.mocap >= 0) {
        place(object, {
          pos: pose.subarray(nq + 3 * body.mocap),
          quat: pose.subarray(nq + 3 * nmocap + 4 * body.mocap),
        });
      } else if (body.joints.length) {
        place(object, body);
        for (const joint of body.joints) bend(object, joint, pose);
      }
    }
    return jumps;
  }

  dispose() {
    this.root.removeFromParent();
    this.root.traverse(({ geometry, material }) => {
      for (const resource of [geometry, material, material?.map]) resource?.dispose();
    });
  }
}
