// MuJoCo's shapes as three.js meshes.

import * as THREE from "../vendor/three.module.js";

const ENDLESS_PLANE_M = 100; // for a plane of size 0

/** A capsule or cylinder lies along y in three.js, and along z in MuJoCo. */
function alongZ(geometry) {
  return geometry.rotateX(Math.PI / 2);
}

// MuJoCo's sizes are half sizes.
const PRIMITIVES = {
  plane: ([x, y]) => new THREE.PlaneGeometry(2 * x || ENDLESS_PLANE_M, 2 * y || ENDLESS_PLANE_M),
  box: ([x, y, z]) => new THREE.BoxGeometry(2 * x, 2 * y, 2 * z),
  sphere: ([radius]) => new THREE.SphereGeometry(radius, 20, 12),
  ellipsoid: (size) => new THREE.SphereGeometry(1, 20, 12).scale(...size),
  capsule: ([radius, half]) => alongZ(new THREE.CapsuleGeometry(radius, 2 * half, 5, 20)),
  cylinder: ([radius, half]) => alongZ(new THREE.CylinderGeometry(radius, radius, 2 * half, 20)),
};

function decodeBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes.buffer;
}

/**
 * @param {string} text Float32 numbers in base 64.
 * @returns {Float32Array}
 */
export function decodeFloats(text) {
  return new Float32Array(decodeBase64(text));
}

function attributeOf(text, size) {
  return new THREE.BufferAttribute(decodeFloats(text), size);
}

/**
 * @param {{vertices: string, faces: string, normals?: string, uv?: string}} mesh In base 64.
 * @returns {THREE.BufferGeometry}
 */
export function meshGeometry({ vertices, faces, normals, uv }) {
  const indices = new Uint32Array(decodeBase64(faces));
  const geometry = new THREE.BufferGeometry();
  geometry.setAttribute("position", attributeOf(vertices, 3));
  if (normals) geometry.setAttribute("normal", attributeOf(normals, 3));
  if (uv) geometry.setAttribute("uv", attributeOf(uv, 2));
  geometry.setIndex(new THREE.BufferAttribute(indices, 1));
  return geometry;
}

/**
 * Set an object's pose relative to its parent.
 * @param {THREE.Object3D} object
 * @param {{pos: number[], quat: number[]}} pose In metres, and as w, x, y, z.
 * @returns {THREE.Object3D} The object.
 */
export function place(object, { pos, quat }) {
  object.position.fromArray(pos);
  object.quaternion.set(quat[1], quat[2], quat[3], quat[0]).normalize();
  return object;
}

function loadTexture(url) {
  const map = new THREE.TextureLoader().load(url);
  map.wrapS = THREE.RepeatWrapping;
  map.wrapT = THREE.RepeatWrapping;
  map.anisotropy = 4;
  map.colorSpace = THREE.SRGBColorSpace;
  return map;
}

function planeTexture({ texture, repeat, size }) {
  const map = loadTexture(texture);
  map.repeat.set(repeat[0] * size[0], repeat[1] * size[1]);
  return map;
}

/**
 * @param {string} url One of the `images` of a `scene` message.
 * @returns {THREE.Texture} For all the meshes that name it.
 */
export function meshTexture(url) {
  const map = loadTexture(url);
  map.flipY = false; // MuJoCo's texture coordinates begin at the top
  return map;
}

function materialOf(shape, textures) {
  const [red, green, blue, alpha] = shape.rgba;
  const material = new THREE.MeshLambertMaterial({
    color: new THREE.Color().setRGB(red, green, blue, THREE.SRGBColorSpace),
    opacity: alpha,
    transparent: alpha < 1,
    flatShading: Boolean(shape.mesh) && !shape.mesh.normals,
  });
  if (shape.texture) material.map = planeTexture(shape);
  if ("image" in shape) material.map = textures[shape.image];
  if ("image" in shape && material.transparent) {
    // A painted shadow lies just above its surface, and must neither flicker nor hide it.
    material.depthWrite = false;
    material.polygonOffset = true;
    material.polygonOffsetFactor = -1;
  }
  if (shape.emission) {
    material.emissive.copy(material.color).multiplyScalar(shape.emission);
    material.emissiveMap = material.map;
  }
  return material;
}

function geometryOf(shape, robotMeshes) {
  if (shape.type === "robot") return robotMeshes[shape.mesh];
  if (shape.type === "mesh") return meshGeometry(shape.mesh);
  return PRIMITIVES[shape.type]?.(shape.size);
}

/**
 * @param {object} shape One of the `shapes` of a `scene` message.
 * @param {Record<string, THREE.BufferGeometry>} robotMeshes By name.
 * @param {THREE.Texture[]} textures One for each of the message's `images`.
 * @returns {THREE.Mesh | null} Null for a type of shape that cannot be rendered.
 */
export function shapeMesh(shape, robotMeshes, textures) {
  const geometry = geometryOf(shape, robotMeshes);
  if (!geometry) return null;
  const mesh = new THREE.Mesh(geometry, materialOf(shape, textures));
  if (shape.type === "robot") mesh.name = shape.mesh;
  mesh.castShadow = shape.casts_shadow ?? shape.type !== "plane";
  mesh.receiveShadow = shape.type !== "robot";
  return place(mesh, shape);
}
