// A make-believe headset and controllers, moved by keys, mouse or gamepad.

import * as THREE from "../vendor/three.module.js";
import { STICK_NAMES } from "./headset.js";
import { gamepad } from "./keys.js";

const { clamp } = THREE.MathUtils;
const NECK_TO_EYES = new THREE.Vector3(0, 0.1, -0.1);
const [REACH_M, DEEPEST_M, HOMING_M_S, HOMING_RAD_S] = [0.55, 0.27, 0.4, 2];
const GRIP_TOLERANCE = 0.1;

const turned = (yaw, pitch, roll = 0) => new THREE.Quaternion().setFromEuler(new THREE.Euler(pitch, yaw, roll, "YXZ"));
const facingOf = (pose) => new THREE.Quaternion().fromArray(pose, 3);

/** The inverse of `turned`. */
function anglesOf(facing) {
  const { x: pitch, y: yaw, z: roll } = new THREE.Euler().setFromQuaternion(facing, "YXZ");
  return new THREE.Vector3(yaw, pitch, roll);
}

const LEVEL = turned(0, Math.PI / 4); // the handle of a controller that points straight ahead

export const DESK = "keyboard, mouse or gamepad";

export class Desk {
  device = DESK;
  virtual = true;
  #keys;
  #rest;
  #hands;
  #crouchM;
  #look = [0, -0.55];

  /** `rest` is the input that asks for the start pose. */
  constructor(keys, rest) {
    [this.#keys, this.#rest] = [keys, rest];
    this.reset();
  }

  get names() {
    if (gamepad()) return { a: "A", b: "B", ...STICK_NAMES };
    return { a: "Enter", b: "Backspace", discard: "Hold Delete", restore: "Hold U" };
  }

  /** Go to the start pose, as the robot does when a scene begins. */
  reset() {
    this.#crouchM = 0;
    this.#look[0] = 0;
    this.#hands = [0, 1].map(() => ({ shift: new THREE.Vector3(), twist: new THREE.Vector3(), grip: 0 }));
  }

  /** Go on from `present`, the input that asks for the pose that the robot has. */
  resume(present) {
    this.#crouchM = this.#rest.head[1] - present.head[1];
    this.#look[0] = anglesOf(facingOf(present.head)).x;
    this.#hands = ["left", "right"].map((side) => {
      const { pose, trigger } = present[side];
      const shift = new THREE.Vector3(...pose).sub(new THREE.Vector3(...this.#rest[side].pose));
      shift.y += this.#crouchM;
      const twist = anglesOf(facingOf(pose).multiply(LEVEL.clone().invert()));
      return { shift, twist, grip: trigger, resumed: true };
    });
  }

  get head() {
    const facing = turned(...this.#look);
    const eyes = new THREE.Vector3(...this.#rest.head)
      .sub(NECK_TO_EYES)
      .add(NECK_TO_EYES.clone().applyQuaternion(facing));
    return [eyes.x, eyes.y - this.#crouchM, eyes.z, ...facing];
  }

  #controller(number, rest, wishes, elapsedS) {
    const hand = this.#hands[number];
    if (wishes.hands.includes(number)) {
      hand.shift.add(new THREE.Vector3(...wishes.move)).clampLength(0, REACH_M);
      hand.twist.add(new THREE.Vector3(...wishes.twist, 0)).clampScalar(-1.5, 1.5);
      if (wishes.toggle) Object.assign(hand, { grip: hand.grip > 0.5 ? 0 : 1, resumed: false });
      if (wishes.home) {
        hand.shift.setLength(Math.max(0, hand.shift.length() - HOMING_M_S * elapsedS));
        hand.twist.setLength(Math.max(0, hand.twist.length() - HOMING_RAD_S * elapsedS));
      }
    }
    // A gamepad's trigger takes a resumed grip over once it is pulled as far. Letting go then opens the hand.
    const pulled = wishes.triggers[number];
    if (hand.resumed && pulled > 0 && pulled >= hand.grip - GRIP_TOLERANCE) hand.grip = 0;
    const { x, y, z } = new THREE.Vector3(...rest.pose).add(hand.shift);
    const facing = turned(...hand.twist).multiply(LEVEL);
    return { pose: [x, y - this.#crouchM, z, ...facing], trigger: Math.max(hand.grip, pulled) };
  }

  read(elapsedS) {
    const wishes = this.#keys.read(elapsedS);
    this.#look = [clamp(this.#look[0] + wishes.look[0], -1.5, 1.5), clamp(this.#look[1] + wishes.look[1], -1.4, 0.6)];
    this.#crouchM = clamp(this.#crouchM + wishes.crouch, 0, DEEPEST_M);
    const [left, right] = [this.#rest.left, this.#rest.right].map((rest, i) =>
      this.#controller(i, rest, wishes, elapsedS),
    );
    Object.assign(left, { stick: wishes.walk, buttons: [false, wishes.mute] });
    Object.assign(right, { stick: [wishes.turn, 0], buttons: [wishes.a, wishes.b] });
    return { head: this.head, left, right, discard: wishes.discard, restore: wishes.restore };
  }

  pulse() {
    gamepad()?.vibrationActuator?.playEffect("dual-rumble", { duration: 60, weakMagnitude: 0.6 });
  }
}
