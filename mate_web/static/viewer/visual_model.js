// A scene's bodies as a tree of three.js objects, posed from the frames. The z axis is up.

import * as THREE from "../vendor/three.module.js";
import { meshTexture, place, shapeMesh } from "./shapes.js";

const SMOOTHING_S = 0.015; // frames come at 50 Hz, and a display wants more
// These are reused, so that posing the joints leaves no garbage to collect.
const anchor = new THREE.Vector3();
const axis = new THREE.Vector3();
const rotation = new THREE.Quaternion();

/** Forward kinematics: move a body by one of its joints. */
function applyJoint(object, joint, qpos) {
  const { position, quaternion } = object;
  const at = joint.address;
  if (joint.type === "free") {
    place(object, { pos: qpos.subarray(at, at + 3), quat: qpos.subarray(at + 3, at + 7) });
    return;
  }
  axis.fromArray(joint.axis);
  if (joint.type === "slide") {
    position.addScaledVector(axis.applyQuaternion(quaternion), qpos[at] - joint.zero);
    return;
  }
  if (joint.type === "hinge") rotation.setFromAxisAngle(axis, qpos[at] - joint.zero);
  else rotation.set(qpos[at + 1], qpos[at + 2], qpos[at + 3], qpos[at]).normalize();
  // Rotate about the joint's anchor, and not about the body's origin.
  position.add(anchor.fromArray(joint.pos).applyQuaternion(quaternion));
  quaternion.multiply(rotation);
  position.sub(anchor.fromArray(joint.pos).applyQuaternion(quaternion));
}

/** Has the message as `scene`, an object for each of its `bodies`, and the world as `root`. */
export class VisualModel {
  #pose = null;
  #tick = 0;

  /**
   * @param {object} scene The `scene` message.
   * @param {Record<string, THREE.BufferGeometry>} robotMeshes By name.
   * @param {string | null} seat The view is from inside this robot, so its `ownHead` is hidden.
   */
  constructor(scene, robotMeshes, seat) {
    this.scene = scene;
    this.bodies = [];
    for (const body of scene.bodies) {
      const object = new THREE.Group();
      object.name = body.name;
      const isWorld = this.bodies.length === 0;
      if (!isWorld) this.bodies[body.parent].add(place(object, body));
      this.bodies.push(object);
    }
    this.root = this.bodies[0];
    const textures = (scene.images ?? []).map(meshTexture);
    for (const shape of scene.shapes) {
      const body = this.bodies[shape.body];
      const mesh = shapeMesh(shape, robotMeshes, textures);
      if (!mesh) continue;
      body.add(mesh);
      if (shape.mesh === "head_link" && body.name.startsWith(`${seat}/`)) {
        mesh.visible = false;
        this.ownHead = mesh;
      }
    }
  }

  /**
   * Move the bodies smoothly towards a frame.
   * @param {{pose: Float32Array, tick: number}} frame `pose` is qpos, mocap_pos and mocap_quat.
   * @param {number} elapsedS The time since the last call.
   * @returns {boolean} Whether they jumped there, as they do when a scene begins.
   */
  pose({ pose: target, tick }, elapsedS) {
    const jumps = !this.#pose || tick < this.#tick || tick === 0;
    const blend = jumps ? 1 : 1 - Math.exp(-elapsedS / SMOOTHING_S);
    this.#tick = tick;
    this.#pose ??= new Float32Array(target.length);
    const pose = this.#pose;
    for (let i = 0; i < pose.length; i++) pose[i] += blend * (target[i] - pose[i]);

    const { nq, nmocap } = this.scene;
    for (const [index, body] of this.scene.bodies.entries()) {
      const object = this.bodies[index];
      if (body.mocap >= 0) {
        const pos = pose.subarray(nq + 3 * body.mocap);
        const quat = pose.subarray(nq + 3 * nmocap + 4 * body.mocap);
        place(object, { pos, quat });
      } else if (body.joints.length > 0) {
        place(object, body);
        for (const joint of body.joints) applyJoint(object, joint, pose);
      }
    }
    return jumps;
  }

  /** Remove the bodies from the scene, and free their memory on the GPU. */
  dispose() {
    this.root.removeFromParent();
    this.root.traverse(({ geometry, material }) => {
      for (const resource of [geometry, material, material?.map]) resource?.dispose();
    });
  }
}
