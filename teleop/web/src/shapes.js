// MuJoCo's shapes as three.js meshes.

import * as THREE from "../vendor/three.module.js";

const upright = (geometry) => geometry.rotateX(Math.PI / 2);
const PRIMITIVES = {
  plane: ([x, y]) => new THREE.PlaneGeometry(2 * x || 100, 2 * y || 100),
  box: ([x, y, z]) => new THREE.BoxGeometry(2 * x, 2 * y, 2 * z),
  sphere: ([radius]) => new THREE.SphereGeometry(radius, 20, 12),
  ellipsoid: (size) => new THREE.SphereGeometry(1, 20, 12).scale(...size),
  capsule: ([radius, half]) => upright(new THREE.CapsuleGeometry(radius, 2 * half, 5, 20)),
  cylinder: ([radius, half]) => upright(new THREE.CylinderGeometry(radius, radius, 2 * half, 20)),
};

function decoded(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes.buffer;
}

export function meshGeometry({ vertices, faces }) {
  const geometry = new THREE.BufferGeometry();
  geometry.setAttribute("position", new THREE.BufferAttribute(new Float32Array(decoded(vertices)), 3));
  geometry.setIndex(new THREE.BufferAttribute(new Uint32Array(decoded(faces)), 1));
  return geometry;
}

/** `quat` is w, x, y, z. */
export function place(object, { pos, quat }) {
  object.position.fromArray(pos);
  object.quaternion.set(quat[1], quat[2], quat[3], quat[0]).normalize();
  return object;
}

function material({ rgba: [red, green, blue, alpha], texture, repeat, size, mesh }) {
  const color = new THREE.Color().setRGB(red, green, blue, THREE.SRGBColorSpace);
  const made = new THREE.MeshLambertMaterial({ color, opacity: alpha, transparent: alpha < 1, flatShading: !!mesh });
  if (texture) {
    made.map = new THREE.TextureLoader().load(texture);
    Object.assign(made.map, { wrapS: THREE.RepeatWrapping, wrapT: THREE.RepeatWrapping, anisotropy: 4 });
    made.map.colorSpace = THREE.SRGBColorSpace;
    made.map.repeat.set(repeat[0] * size[0], repeat[1] * size[1]);
  }
  return made;
}

/** Null for a kind of shape that cannot be drawn. */
export function shapeMesh(shape, robotMeshes) {
  let geometry = PRIMITIVES[shape.type]?.(shape.size);
  if (shape.type === "robot") geometry = robotMeshes[shape.mesh];
  if (shape.type === "mesh") geometry = meshGeometry(shape.mesh);
  if (!geometry) return null;
  const mesh = place(new THREE.Mesh(geometry, material(shape)), shape);
  return Object.assign(mesh, { castShadow: shape.type !== "plane", receiveShadow: shape.type !== "robot" });
}
