// Aids that only the operator sees. None of them reaches an episode's images.

import * as THREE from "../vendor/three.module.js";
import { place } from "../viewer/shapes.js";
import { label } from "./board.js";

const CAMERA_ASPECT = 4 / 3;
const OUTLINE_DISTANCE_M = 0.5;
const WIDE_FOVY_DEG = 60;
const LABEL_WIDTH_M = 0.22;
const COLORS = {
  frame: "#ffa200",
  selected: "#1e90ff",
  other: "#9aa3b2",
  reach: "#19e673",
  contact: "#ff59cc",
};
const OPEN_RING_M = 0.05;
const CLOSED_RING_M = 0.035;
const MARK_M = 0.025;
const ABOVE_SURFACE_M = 0.003;
const CONTACT_ABOVE_M = 0.07;

function material(style = {}) {
  return new THREE.MeshBasicMaterial({ transparent: true, side: THREE.DoubleSide, ...style });
}

function cameraOutline(camera, name) {
  const y = OUTLINE_DISTANCE_M * Math.tan(THREE.MathUtils.degToRad(camera.fovy / 2));
  const x = CAMERA_ASPECT * y;
  const z = -OUTLINE_DISTANCE_M;
  const corners = [
    new THREE.Vector3(-x, y, z),
    new THREE.Vector3(x, y, z),
    new THREE.Vector3(x, -y, z),
    new THREE.Vector3(-x, -y, z),
  ];
  const style = { color: COLORS.frame, depthTest: false, transparent: true };
  const geometry = new THREE.BufferGeometry().setFromPoints(corners);
  const outline = new THREE.LineLoop(geometry, new THREE.LineBasicMaterial(style));
  const caption = label(`${name.replaceAll("_", " ")} camera`, COLORS.frame, LABEL_WIDTH_M);
  // A wide camera's upper edge is out of sight.
  caption.position.copy(corners[camera.fovy > WIDE_FOVY_DEG ? 3 : 0]);
  return place(outline.add(caption), camera);
}

/** A ring where one hand grasps, a plumb line with a mark at its foot, and a dot for contact. */
class HandMarker extends THREE.Group {
  #hand;
  #graspPoint;
  #tint = material({ opacity: 0.9 });
  #ring = new THREE.Mesh(new THREE.TorusGeometry(1, 0.06, 6, 28), material({ opacity: 0.9 }));
  #filling = new THREE.Mesh(
    new THREE.CircleGeometry(1, 28),
    material({ color: COLORS.reach, opacity: 0.45, depthTest: false }),
  );
  #line = new THREE.Mesh(new THREE.BoxGeometry(0.003, 0.003, 1).translate(0, 0, -0.5), this.#tint);
  #mark = new THREE.Mesh(new THREE.CircleGeometry(MARK_M, 20), this.#tint);
  #contact = new THREE.Mesh(
    new THREE.SphereGeometry(0.011, 10, 8),
    material({ color: COLORS.contact, depthTest: false }),
  );

  constructor(hand, graspPoint) {
    super();
    this.#hand = hand;
    this.#graspPoint = graspPoint;
    this.#contact.position.z = CONTACT_ABOVE_M;
    this.add(this.#ring.add(this.#filling), this.#line, this.#mark, this.#contact);
  }

  update({ grip, touching, in_reach: inReach, holding, surface_m: surfaceM }, isSelected) {
    this.#hand.localToWorld(this.position.fromArray(this.#graspPoint));
    this.#hand.getWorldQuaternion(this.#ring.quaternion);
    this.#ring.scale.setScalar(THREE.MathUtils.lerp(OPEN_RING_M, CLOSED_RING_M, grip));
    const dropM = Math.max(ABOVE_SURFACE_M, this.position.z - surfaceM - ABOVE_SURFACE_M);
    this.#line.scale.z = dropM;
    this.#mark.position.z = -dropM;
    this.#filling.visible = Boolean(holding);
    this.#contact.visible = touching;
    const idleColor = isSelected ? COLORS.selected : COLORS.other;
    this.#tint.color.set(inReach || holding ? COLORS.reach : idleColor);
    this.#ring.material.color.copy(this.#tint.color);
  }

  /** @param {boolean} shows Whether the ring shows through the hand. */
  showThrough(shows) {
    this.#ring.material.depthTest = !shows;
  }
}

/** The outline of what each head camera sees, and the markers of the left and the right hand. */
export class Markers {
  #outlines = [];

  /**
   * @param {import("../viewer/visual_model.js").VisualModel} model The markers are added to it.
   * @param {string} seat The operator's robot.
   * @param {string[]} cameras The names of that robot's cameras.
   */
  constructor(model, seat, cameras) {
    for (const name of cameras.filter((each) => each.startsWith("head"))) {
      const camera = model.scene.cameras[`${seat}/${name}`];
      const outline = cameraOutline(camera, name);
      model.bodies[camera.body].add(outline);
      this.#outlines.push(outline);
    }
    /** @type {THREE.Object3D[]} The position of each is that hand's grasp point. */
    this.hands = model.scene.hands[seat].map(
      ({ body, pos }) => new HandMarker(model.bodies[body], pos),
    );
    model.root.add(...this.hands);
  }

  /**
   * Move the markers to the hands. Call it after the model has been posed.
   * @param {import("./hands.js").HandCue[]} cues
   * @param {number[]} selected The hands that the operator moves.
   * @param {boolean} visible
   */
  update(cues, selected, visible) {
    for (const [side, hand] of this.hands.entries()) {
      hand.update(cues[side], selected.includes(side));
      hand.visible = visible;
    }
  }

  /** @param {number | null} side Whose ring shows through the hand, which hides it in a close-up. */
  showThrough(side) {
    for (const [each, hand] of this.hands.entries()) hand.showThrough(each === side);
  }

  /** @param {boolean} visible The outlines make sense only as seen from the head. */
  showOutlines(visible) {
    for (const outline of this.#outlines) outline.visible = visible;
  }
}
