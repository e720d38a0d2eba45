// Finds a view that holds all of the action, and in which nothing hides the robots.

import * as THREE from "../vendor/three.module.js";

const UP = new THREE.Vector3(0, 0, 1);
const ROBOT_HEIGHT_M = 1.35;
const CHEST_HEIGHT_M = 1;
const MARGIN_M = 0.45;
// The views to try, best first. A turn is relative to the task's own `scene` camera.
const ELEVATIONS_DEG = [24, 40, 62];
const TURNS_DEG = [0, 25, -25, 50, -50, 80, -80];

/**
 * @typedef {{points: THREE.Vector3[], chests: THREE.Vector3[]}} Action
 *   What must be inside the picture, and what must also not be hidden.
 * @typedef {{eye: THREE.Vector3, target: THREE.Vector3}} View
 */

function isRobot(body) {
  return body.name.endsWith("/pelvis");
}

/**
 * @param {import("./visual_model.js").VisualModel} model It is left in the last of the poses.
 * @param {Float32Array[]} poses Some of an episode's.
 * @returns {Action} Where the robots and the props are in those poses.
 */
export function actionOf(model, poses) {
  const things = model.root.children.filter((child) => child.isGroup && child.name !== "room");
  const points = [];
  const chests = [];
  for (const pose of poses) {
    model.pose({ pose, tick: 0 }, 0);
    for (const thing of things) {
      const { position } = thing;
      points.push(position.clone());
      if (!isRobot(thing)) continue;
      points.push(position.clone().setZ(0), position.clone().setZ(ROBOT_HEIGHT_M));
      chests.push(position.clone().setZ(CHEST_HEIGHT_M));
    }
  }
  return { points, chests };
}

function sceneCameraAzimuthRad(model) {
  const camera = model.scene.cameras.scene;
  if (!camera) return -Math.PI / 2;
  const [w, x, y, z] = camera.quat;
  const backward = UP.clone().applyQuaternion(new THREE.Quaternion(x, y, z, w));
  return Math.atan2(backward.y, backward.x);
}

/** Where the eye is when the picture's two edges across `axis` both touch the points' margin. */
function fitAlong(offsets, axis, backward, slope) {
  const reachM = (sign) => {
    const reaches = offsets.map((offset) => sign * offset.dot(axis) + slope * offset.dot(backward));
    return Math.max(...reaches) + MARGIN_M;
  };
  return {
    shiftM: (reachM(1) - reachM(-1)) / 2,
    distanceM: (reachM(1) + reachM(-1)) / (2 * slope),
  };
}

/** The nearest view from that direction that holds all the points. */
function fittedView(points, camera, azimuthRad, elevationRad) {
  const backward = new THREE.Vector3(Math.cos(azimuthRad), Math.sin(azimuthRad), 0)
    .multiplyScalar(Math.cos(elevationRad))
    .setZ(Math.sin(elevationRad));
  const right = UP.clone().cross(backward).normalize();
  const up = backward.clone().cross(right);
  const slopeUp = Math.tan(THREE.MathUtils.degToRad(camera.fov / 2));
  const centre = new THREE.Box3().setFromPoints(points).getCenter(new THREE.Vector3());
  const offsets = points.map((point) => point.clone().sub(centre));
  const across = fitAlong(offsets, right, backward, slopeUp * camera.aspect);
  const upward = fitAlong(offsets, up, backward, slopeUp);
  const target = centre.addScaledVector(right, across.shiftM).addScaledVector(up, upward.shiftM);
  const distanceM = Math.max(across.distanceM, upward.distanceM);
  return { eye: target.clone().addScaledVector(backward, distanceM), target };
}

function hiddenCount(model, eye, chests) {
  const opaque = [];
  for (const thing of model.root.children.filter((child) => !isRobot(child))) {
    thing.traverseVisible((mesh) => {
      if (mesh.isMesh && !mesh.material.transparent) opaque.push(mesh);
    });
  }
  const isHidden = (chest) => {
    const ray = chest.clone().sub(eye);
    const raycaster = new THREE.Raycaster(eye, ray.clone().normalize(), 0, ray.length());
    return raycaster.intersectObjects(opaque, false).length > 0;
  };
  return chests.filter(isHidden).length;
}

/**
 * @param {import("./visual_model.js").VisualModel} model
 * @param {import("./cutaway.js").Cutaway} cutaway
 * @param {Action} action
 * @param {THREE.PerspectiveCamera} camera Only its field of view and its aspect count.
 * @returns {View} The first view in which no robot is ever hidden, or else the best.
 */
export function framedView(model, cutaway, { points, chests }, camera) {
  const { degToRad } = THREE.MathUtils;
  const azimuthRad = sceneCameraAzimuthRad(model);
  model.root.updateMatrixWorld(true);
  let best = null;
  for (const elevationDeg of ELEVATIONS_DEG) {
    for (const turnDeg of TURNS_DEG) {
      const turnedRad = azimuthRad + degToRad(turnDeg);
      const view = fittedView(points, camera, turnedRad, degToRad(elevationDeg));
      cutaway.openTowards(view.eye);
      const hidden = hiddenCount(model, view.eye, chests);
      if (hidden === 0) return view;
      if (!best || hidden < best.hidden) best = { view, hidden };
    }
  }
  return best.view;
}
