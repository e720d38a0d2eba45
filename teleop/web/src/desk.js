// A make-believe headset and controllers, moved by keys, mouse or gamepad. The server cannot tell the difference.

import * as THREE from "../vendor/three.module.js";
import { newSpace } from "./headset.js";
import { gamepad } from "./keys.js";

const { clamp } = THREE.MathUtils;
const NECK_TO_EYES = new THREE.Vector3(0, 0.1, -0.1);
const [REACH_M, DEEPEST_M, HOMING_M_S, HOMING_RAD_S] = [0.55, 0.27, 0.4, 2];

const turned = (yaw, pitch) => new THREE.Quaternion().setFromEuler(new THREE.Euler(pitch, yaw, 0, "YXZ"));

const LEVEL = turned(0, Math.PI / 4); // the handle of a controller that points straight ahead

export const DESK = "keyboard, mouse or gamepad";

export class Desk {
  device = DESK;
  #keys;
  #rest;
  #space = newSpace();
  #hands;
  #crouchM;
  #look = [0, -0.55];

  /** `rest` is the input that asks for the start pose. */
  constructor(keys, rest) {
    [this.#keys, this.#rest] = [keys, rest];
    this.reset();
  }

  get names() {
    return gamepad() ? { a: "A", b: "B" } : { a: "Enter", b: "Backspace" };
  }

  /** The server takes the first pose of the head that it gets for upright and straight ahead. */
  straighten() {
    [this.#crouchM, this.#look[0]] = [0, 0];
  }

  reset() {
    this.straighten();
    this.#hands = [0, 1].map(() => ({ shift: new THREE.Vector3(), twist: new THREE.Vector2(), closed: false }));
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
      hand.twist.add(new THREE.Vector2(...wishes.twist)).clampScalar(-1.5, 1.5);
      hand.closed = hand.closed !== wishes.toggle;
      if (wishes.home) {
        hand.shift.setLength(Math.max(0, hand.shift.length() - HOMING_M_S * elapsedS));
        hand.twist.setLength(Math.max(0, hand.twist.length() - HOMING_RAD_S * elapsedS));
      }
    }
    const { x, y, z } = new THREE.Vector3(...rest.pose).add(hand.shift);
    const facing = turned(...hand.twist).multiply(LEVEL);
    return { pose: [x, y - this.#crouchM, z, ...facing], trigger: Math.max(+hand.closed, wishes.triggers[number]) };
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
    return { head: this.head, left, right, space: this.#space };
  }

  pulse() {
    gamepad()?.vibrationActuator?.playEffect("dual-rumble", { duration: 60, weakMagnitude: 0.6 });
  }
}
