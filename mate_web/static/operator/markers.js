// Aids that only the operator sees. None of them reaches an episode's images.

import * as THREE from "../vendor/three.module.js";
import { place } from "../viewer/shapes.js";

const CAMERA_ASPECT = 4 / 3;
const OUTLINE_DISTANCE_M = 0.5;
const PLUMB_LINE_M = 0.3;

function lineLoop(points, style) {
  const geometry = new THREE.BufferGeometry().setFromPoints(points);
  return new THREE.LineLoop(geometry, new THREE.LineBasicMaterial(style));
}

function cameraOutline(camera) {
  const y = OUTLINE_DISTANCE_M * Math.tan(THREE.MathUtils.degToRad(camera.fovy / 2));
  const x = CAMERA_ASPECT * y;
  const z = -OUTLINE_DISTANCE_M;
  const corners = [
    new THREE.Vector3(-x, y, z),
    new THREE.Vector3(x, y, z),
    new THREE.Vector3(x, -y, z),
    new THREE.Vector3(-x, -y, z),
  ];
  const outline = lineLoop(corners, { color: 0xffa200, depthTest: false, transparent: true });
  return place(outline, camera);
}

function plumbLine() {
  const ends = [new THREE.Vector3(0, 0, 0), new THREE.Vector3(0, 0, -PLUMB_LINE_M)];
  return lineLoop(ends, { color: 0x00c2ff });
}

/** The outline of what each head camera sees, and a plumb line below each hand to show depth. */
export class Markers {
  #plumbLines = [];

  /**
   * @param {import("./visual_model.js").VisualModel} model The markers are added to it.
   * @param {string} seat The operator's robot.
   * @param {string[]} cameras The names of that robot's cameras.
   */
  constructor(model, seat, cameras) {
    for (const name of cameras.filter((each) => each.startsWith("head"))) {
      const camera = model.scene.cameras[`${seat}/${name}`];
      model.bodies[camera.body].add(cameraOutline(camera));
    }
    for (const { body, pos } of model.scene.hands[seat]) {
      const line = plumbLine();
      model.root.add(line);
      this.#plumbLines.push({ line, hand: model.bodies[body], pos });
    }
  }

  /** Move the plumb lines to the hands. Call it after the model has been posed. */
  update() {
    for (const { line, hand, pos } of this.#plumbLines) {
      line.position.fromArray(pos);
      hand.localToWorld(line.position);
    }
  }
}
