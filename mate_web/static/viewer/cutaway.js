// Opens a room like a doll's house. Its walls and ceiling are seen from inside only. This also
// hides the furniture and the lamps that would stand between a camera outside and the robots.

import * as THREE from "../vendor/three.module.js";

const AT_WALL_M = 0.15; // pictures and doors reach this far into the room
const OVERHEAD_M = 1.9;
const ABOVE_ROOM_M = 2.7;
const FLAT_M = 0.03; // a floor or a ceiling

/** Hides parts of the body `room`. A task's own props always stay. */
export class Cutaway {
  #parts = [];
  #halfSizeM;

  /**
   * @param {import("./visual_model.js").VisualModel} model
   * @param {number[] | null} halfSizeM From the origin to the walls that collide, along x and y.
   */
  constructor(model, halfSizeM) {
    this.#halfSizeM = halfSizeM ?? [Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY];
    model.root.updateMatrixWorld(true);
    model.root.getObjectByName("room")?.traverse((mesh) => {
      if (mesh.isMesh) this.#parts.push({ mesh, box: new THREE.Box3().setFromObject(mesh, true) });
    });
  }

  /** @param {THREE.Vector3} eye Hide what is in the way from there. */
  openTowards(eye) {
    const [x, y] = this.#halfSizeM.map((half) => half - AT_WALL_M);
    const isOutside = Math.abs(eye.x) > x || Math.abs(eye.y) > y || eye.z > ABOVE_ROOM_M;
    for (const { mesh, box } of this.#parts) {
      const { min, max } = box;
      const isAtNearWall =
        (eye.x > x && min.x > x) ||
        (eye.x < -x && max.x < -x) ||
        (eye.y > y && min.y > y) ||
        (eye.y < -y && max.y < -y);
      const isOverRoom = min.x < x && max.x > -x && min.y < y && max.y > -y;
      const isOverhead = isOverRoom && min.z > OVERHEAD_M && eye.z > min.z;
      // The mouldings of all four walls are one mesh.
      const isAllAround = min.x < -x && max.x > x && min.y < -y && max.y > y;
      const isMoulding = isAllAround && max.z - min.z > FLAT_M;
      mesh.visible = !(isAtNearWall || isOverhead || (isMoulding && isOutside));
    }
  }

  /** Show all of the room, as the robots' cameras see it. */
  close() {
    for (const { mesh } of this.#parts) mesh.visible = true;
  }
}
