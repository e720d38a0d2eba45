// A virtual headset and controllers, moved by keys, mouse or gamepad.
// Poses are in a headset's axes: x is right, y is up, and -z is ahead.

import * as THREE from "../vendor/three.module.js";
import { STICK_NAMES } from "./headset.js";
import { gamepad } from "./keys.js";

const { clamp } = THREE.MathUtils;
const SIDES = ["left", "right"];
const NECK_TO_EYES = new THREE.Vector3(0, 0.1, -0.1);
const MAX_SHIFT_M = 0.55;
// Yaw, pitch and roll. The roll is enough to empty a bottle.
const MAX_TWIST_RAD = new THREE.Vector3(1.5, 1.5, 2.2);
const MAX_CROUCH_M = 0.27;
const MAX_SQUAT_M = 0.54;
const MAX_LEAN_RAD = 1;
// A lean carries the view and the hands along, about as far as it carries the robot's shoulders.
const LEAN_AHEAD_M = 0.28;
const LEAN_DOWN_M = 0.45;
const MAX_LOOK_YAW_RAD = 1.5;
const MIN_LOOK_PITCH_RAD = -1.4;
const MAX_LOOK_PITCH_RAD = 0.6;
const REST_PITCH_RAD = -0.72;
const HOMING_M_S = 0.4;
const HOMING_RAD_S = 2;
const GRIP_TOLERANCE = 0.1;

function quaternionFromAngles(yaw, pitch, roll = 0) {
  return new THREE.Quaternion().setFromEuler(new THREE.Euler(pitch, yaw, roll, "YXZ"));
}

/** The yaw, pitch and roll, as the x, y and z of a vector. */
function anglesFromQuaternion(quaternion) {
  const { x: pitch, y: yaw, z: roll } = new THREE.Euler().setFromQuaternion(quaternion, "YXZ");
  return new THREE.Vector3(yaw, pitch, roll);
}

function positionOf(pose) {
  return new THREE.Vector3().fromArray(pose);
}

function orientationOf(pose) {
  return new THREE.Quaternion().fromArray(pose, 3);
}

function shorten(vector, by) {
  vector.setLength(Math.max(0, vector.length() - by));
}

/** The orientation of the handle of a controller that points straight ahead. */
const LEVEL = quaternionFromAngles(0, Math.PI / 4);

/** The `device` that a desk gives in its hello. */
export const DESK = "keyboard, mouse or gamepad";

/** Turns the commands from `Keys` into the inputs that a headset would send. */
export class Desk {
  device = DESK;
  virtual = true;
  /** While a take is watched, the keys that look around orbit it instead. */
  turnsHead = true;
  #keys;
  #rest;
  /** For each hand: its `shift` and `twist` from the start pose, its `grip` and its `pinch`. */
  #hands;
  #crouchM;
  #leanRad;
  /** Whether the robot can squat, lean and pinch. */
  #wholeBody;
  #lookYaw = 0;
  #lookPitch = REST_PITCH_RAD;

  /**
   * @param {import("./keys.js").Keys} keys
   */
  constructor(keys) {
    this.#keys = keys;
  }

  /** What the panel calls each of the protocol's buttons. */
  get buttonNames() {
    if (gamepad()) return { a: "A", b: "B", ...STICK_NAMES };
    return { a: "Enter", b: "Backspace", discard: "Hold Delete", restore: "Hold U" };
  }

  /** The pose to render from: x, y, z in metres, then a quaternion x, y, z, w. */
  get head() {
    return this.#head(this.#bodyShift);
  }

  /** How far the crouch and the lean have moved the shoulders. */
  get #bodyShift() {
    const downM = this.#crouchM + LEAN_DOWN_M * (1 - Math.cos(this.#leanRad));
    return new THREE.Vector3(0, -downM, -LEAN_AHEAD_M * Math.sin(this.#leanRad));
  }

  #head(shift) {
    const orientation = quaternionFromAngles(this.#lookYaw, this.#lookPitch);
    const neck = positionOf(this.#rest.head).sub(NECK_TO_EYES);
    const eyes = neck.add(NECK_TO_EYES.clone().applyQuaternion(orientation));
    return [...eyes.add(shift), ...orientation];
  }

  /** Go to the start pose, as the robot does when a scene begins. */
  reset() {
    this.#crouchM = 0;
    this.#leanRad = 0;
    this.#lookYaw = 0;
    this.#hands = SIDES.map(() => ({
      shift: new THREE.Vector3(),
      twist: new THREE.Vector3(),
      grip: 0,
      pinch: 0,
      resumed: false,
    }));
  }

  /**
   * Go on from the pose that the robot has.
   * @param {object} welcome Its `present` asks for that pose, and its `rest` for the start pose.
   */
  resume({ rest, present, action_mode: actionMode }) {
    this.#rest = rest;
    this.#wholeBody = actionMode === "whole_body";
    this.#leanRad = present.lean ?? 0;
    this.#crouchM = this.#rest.head[1] - present.head[1];
    this.#lookYaw = anglesFromQuaternion(orientationOf(present.head)).x;
    this.#hands = SIDES.map((name) => {
      const { pose, trigger, squeeze } = present[name];
      const shift = positionOf(pose).sub(positionOf(this.#rest[name].pose));
      shift.sub(this.#bodyShift);
      const twist = anglesFromQuaternion(orientationOf(pose).multiply(LEVEL.clone().invert()));
      return { shift, twist, grip: trigger, pinch: squeeze, resumed: true };
    });
  }

  /**
   * @param {number} elapsedS The time since the last reading.
   * @returns {object} The fields of an `input` message.
   */
  read(elapsedS) {
    const commands = this.#keys.read(elapsedS);
    if (this.turnsHead) this.#turnHead(commands);
    this.#bend(commands);
    for (const side of commands.hands) this.#moveHand(this.#hands[side], commands, elapsedS);
    return {
      head: this.#head(new THREE.Vector3(0, -this.#crouchM, 0)),
      lean: this.#wholeBody ? this.#leanRad : null,
      left: {
        ...this.#controller(0, commands.triggers[0]),
        stick: commands.walk,
        buttons: [false, commands.mute],
      },
      right: {
        ...this.#controller(1, commands.triggers[1]),
        stick: [commands.turn, 0],
        buttons: [commands.a, commands.b],
      },
      discard: commands.discard,
      restore: commands.restore,
    };
  }

  /** Make the gamepad rumble briefly, if there is one. */
  pulse() {
    gamepad()?.vibrationActuator?.playEffect("dual-rumble", { duration: 60, weakMagnitude: 0.6 });
  }

  #bend({ crouch, lean }) {
    this.#crouchM = clamp(this.#crouchM + crouch, 0, this.#wholeBody ? MAX_SQUAT_M : MAX_CROUCH_M);
    if (this.#wholeBody) this.#leanRad = clamp(this.#leanRad + lean, 0, MAX_LEAN_RAD);
  }

  #turnHead({ look: [yaw, pitch], lookAhead }) {
    if (lookAhead) {
      this.#lookYaw = 0;
      this.#lookPitch = REST_PITCH_RAD;
    }
    this.#lookYaw = clamp(this.#lookYaw + yaw, -MAX_LOOK_YAW_RAD, MAX_LOOK_YAW_RAD);
    this.#lookPitch = clamp(this.#lookPitch + pitch, MIN_LOOK_PITCH_RAD, MAX_LOOK_PITCH_RAD);
  }

  #moveHand(hand, commands, elapsedS) {
    hand.shift.add(new THREE.Vector3(...commands.move));
    hand.shift.clampLength(0, MAX_SHIFT_M);
    hand.twist.add(new THREE.Vector3(...commands.twist));
    hand.twist.clamp(MAX_TWIST_RAD.clone().negate(), MAX_TWIST_RAD);
    if (commands.toggleGrip) {
      hand.grip = Math.max(hand.grip, hand.pinch) > 0.5 ? 0 : 1;
      hand.pinch = 0;
      hand.resumed = false;
    }
    if (commands.togglePinch && this.#wholeBody) {
      hand.pinch = hand.pinch > 0.5 ? 0 : 1;
      hand.grip = 0;
    }
    if (commands.home) {
      shorten(hand.shift, HOMING_M_S * elapsedS);
      shorten(hand.twist, HOMING_RAD_S * elapsedS);
    }
  }

  #controller(side, trigger) {
    const hand = this.#hands[side];
    // A gamepad's trigger takes a resumed grip over once it is pulled as far.
    // Letting go then opens the hand.
    if (hand.resumed && trigger > 0 && trigger >= hand.grip - GRIP_TOLERANCE) hand.grip = 0;
    const position = positionOf(this.#rest[SIDES[side]].pose).add(hand.shift).add(this.#bodyShift);
    const orientation = quaternionFromAngles(...hand.twist).multiply(LEVEL);
    return {
      pose: [...position, ...orientation],
      trigger: Math.max(hand.grip, trigger),
      squeeze: hand.pinch,
    };
  }
}
