// What only the operator sees. None of it reaches an episode's images.

import * as THREE from "../vendor/three.module.js";
import { place } from "./shapes.js";

const EDGE_AT_M = 0.5;
const PLUMB_M = 0.3;

function lines(points, look) {
  const geometry = new THREE.BufferGeometry().setFromPoints(points.map((point) => new THREE.Vector3(...point)));
  return new THREE.LineLoop(geometry, new THREE.LineBasicMaterial(look));
}

export class Markers {
  #plumbs;

  /** The edges of what the role's head cameras see, and a plumb line below each hand, for judging depth. */
  constructor(stage, seat, cameras) {
    for (const name of cameras.filter((each) => each.startsWith("head"))) {
      const camera = stage.scene.cameras[`${seat}/${name}`];
      const y = EDGE_AT_M * Math.tan(THREE.MathUtils.degToRad(camera.fovy / 2));
      const corners = [0, 1, 2, 3].map((i) => [((i % 3 ? 4 : -4) / 3) * y, i < 2 ? y : -y, -EDGE_AT_M]);
      const edge = lines(corners, { color: 0xffa200, depthTest: false, transparent: true });
      stage.bodies[camera.body].add(place(edge, camera));
    }
    this.#plumbs = stage.scene.hands[seat].map(({ body, pos }) => {
      const ends = [0, -PLUMB_M].map((z) => [0, 0, z]);
      const line = lines(ends, { color: 0x00c2ff });
      stage.root.add(line);
      return () => stage.bodies[body].localToWorld(line.position.fromArray(pos));
    });
  }

  update() {
    for (const hang of this.#plumbs) hang();
  }
}
