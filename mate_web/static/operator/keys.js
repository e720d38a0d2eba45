// Keyboard, mouse and gamepad, read as one set of operator commands.

import { element } from "../shared/dom.js";
import { focusScene, isForControl } from "./focus.js";

const HAND_M_S = 0.24;
const TURN_RAD_S = 1;
const LEAN_RAD_S = 0.8;
const M_PER_PIXEL = 0.0008;
const RAD_PER_PIXEL = 0.004;
const WHEEL_PER_PIXEL = 8;
const SLOW_FACTOR = 0.5;
const DEAD_ZONE = 0.12;
const HANDS_BY_KEY = { Digit1: [0], Digit2: [1], Digit3: [0, 1] };
const USED_KEYS = /^(Arrow.*|Space|Enter|Backspace|Delete|Comma|Period|Digit[123]|Key[A-MO-Z])$/;
const ALIASES = { NumpadEnter: "Enter" };
// The page's buttons act as these keys.
const TAPPED_BUTTONS = { a: "Enter", b: "Backspace" };
const HELD_BUTTONS = { discard: "Delete", restore: "KeyU" };
// The values of a pointer event's `buttons`.
const LEFT_MOUSE = 1;
const RIGHT_MOUSE = 2;
// The buttons of the standard gamepad.
const PAD = {
  a: 0,
  b: 1,
  x: 2,
  y: 3,
  bumpers: [4, 5],
  triggers: [6, 7],
  back: 8,
  leftStick: 10,
  rightStick: 11,
  up: 12,
  down: 13,
  left: 14,
  right: 15,
};
const NO_PAD = { axes: [0, 0, 0, 0], buttons: [] };

/** @returns {Gamepad | undefined} The first gamepad with the standard layout. */
export function gamepad() {
  return navigator.getGamepads?.().find((pad) => pad?.mapping === "standard");
}

/** The x axes point right, and the y axes down. */
function sticksOf({ axes }) {
  const values = axes.map((value) => (Math.abs(value) > DEAD_ZONE ? value : 0));
  const [leftX, leftY, rightX, rightY] = values;
  return { leftX, leftY, rightX, rightY };
}

/**
 * What the operator asks for. Moves and turns are since the last reading, in a headset's axes.
 * @typedef {object} Commands
 * @property {number[]} hands The hands that `move`, `twist`, the toggles and `home` are for.
 * @property {number[]} walk Right and forward, from -1 to 1.
 * @property {number} turn To the right, from -1 to 1.
 * @property {number[]} move Right, up and back, in metres.
 * @property {number[]} twist A hand's yaw, pitch and roll, in radians.
 * @property {number[]} look The head's yaw and pitch, in radians.
 * @property {boolean} lookAhead
 * @property {number} crouch Down, in metres.
 * @property {number} lean Forward, in radians.
 * @property {boolean} toggleGrip
 * @property {boolean} togglePinch
 * @property {number[]} triggers Left and right, from 0 to 1.
 * @property {boolean} home Whether the hands glide back to the start pose.
 * @property {boolean} a
 * @property {boolean} b
 * @property {boolean} discard
 * @property {boolean} restore
 * @property {boolean} mute
 */

/** Collects the events of keyboard and mouse between two readings. */
export class Keys {
  /** The hands that the keys and the mouse move: 0 is left, and 1 is right. */
  chosenHands = [1];
  #down = new Set();
  /** So that a tap between two readings counts. */
  #tapped = new Set();
  /** Those of the keys to hold that were down in the last reading. */
  #wasHeld = new Set();
  #backWasDown = false;
  #handPixels = [0, 0, 0];
  #lookPixels = [0, 0];

  /** @param {() => void} onUse Called whenever one of these controls is used. */
  constructor(onUse) {
    this.#listenToKeyboard(onUse);
    this.#listenToButtons(onUse);
    this.#listenToStage(element("stage"), onUse);
  }

  /**
   * @param {number} elapsedS The time since the last reading.
   * @returns {Commands}
   */
  read(elapsedS) {
    const pad = gamepad() ?? NO_PAD;
    const padValue = (index) => pad.buttons[index]?.value ?? 0;
    const padDown = (index) => padValue(index) > 0.5;
    // A bumper gives the sticks to that hand.
    const bumperHands = [0, 1].filter((side) => padDown(PAD.bumpers[side]));
    const usesBumper = bumperHands.length > 0;
    if (usesBumper) this.chosenHands = bumperHands;
    const handSticks = sticksOf(usesBumper ? pad : NO_PAD);
    const bodySticks = sticksOf(usesBumper ? NO_PAD : pad);

    const right = this.#axis("KeyD", "KeyA") || bodySticks.leftX;
    const forward = this.#axis("KeyW", "KeyS") || -bodySticks.leftY;
    const crouch = this.#axis("KeyC", "KeyV") + padValue(PAD.down) - padValue(PAD.up);
    const padRight = padValue(PAD.right) - padValue(PAD.left);
    const lean = this.#axis("KeyB", "KeyY") + (usesBumper ? 0 : padRight);
    const stepRad = TURN_RAD_S * elapsedS;
    const handYaw = stepRad * (this.#axis("KeyZ", "KeyX") - handSticks.rightX);
    const handPitch = stepRad * this.#axis("KeyT", "KeyG");
    const handRoll = stepRad * (this.#axis("Comma", "Period") - (usesBumper ? padRight : 0));
    const lookLeft = this.#axis("KeyJ", "KeyL");
    const lookUp = this.#axis("KeyI", "KeyK") - bodySticks.rightY;
    const lookYaw = RAD_PER_PIXEL * this.#lookPixels[0] + stepRad * lookLeft;
    const lookPitch = RAD_PER_PIXEL * this.#lookPixels[1] + stepRad * lookUp;
    const commands = {
      hands: this.chosenHands,
      walk: [right, forward],
      turn: this.#axis("KeyE", "KeyQ") || bodySticks.rightX,
      move: this.#handMove(handSticks, elapsedS),
      twist: [handYaw, handPitch, handRoll],
      look: [lookYaw, lookPitch],
      lookAhead: this.#pressed("KeyO"),
      crouch: HAND_M_S * elapsedS * crouch,
      lean: LEAN_RAD_S * elapsedS * lean,
      toggleGrip: this.#tapped.has("Space"),
      togglePinch: this.#tapped.has("KeyP") || (padDown(PAD.back) && !this.#backWasDown),
      triggers: PAD.triggers.map(padValue),
      home: this.#pressed("KeyH") || padDown(PAD.x),
      a: this.#pressed("Enter") || padDown(PAD.a),
      b: this.#pressed("Backspace") || padDown(PAD.b),
      discard: this.#held("discard") || padDown(PAD.leftStick),
      restore: this.#held("restore") || padDown(PAD.rightStick),
      mute: this.#pressed("KeyM") || padDown(PAD.y),
    };
    this.#backWasDown = padDown(PAD.back);
    this.#tapped.clear();
    this.#handPixels.fill(0);
    this.#lookPixels.fill(0);
    return commands;
  }

  #pressed(code) {
    return this.#down.has(code) || this.#tapped.has(code);
  }

  /** A tap counts for one reading only, or a series would look like a hold on a slow page. */
  #held(buttonId) {
    const code = HELD_BUTTONS[buttonId];
    const wasHeld = this.#wasHeld.delete(code);
    const isHeld = this.#tapped.has(code) ? !wasHeld : this.#down.has(code);
    if (isHeld) this.#wasHeld.add(code);
    element(buttonId).classList.toggle("held", isHeld);
    return isHeld;
  }

  #press(code) {
    this.#tapped.add(code);
    this.#down.add(code);
  }

  get #speed() {
    return this.#pressed("ShiftLeft") || this.#pressed("ShiftRight") ? SLOW_FACTOR : 1;
  }

  /** Two opposite keys, as a value from -1 to 1. */
  #axis(plus, minus) {
    let direction = 0;
    if (this.#pressed(plus)) direction += 1;
    if (this.#pressed(minus)) direction -= 1;
    return this.#speed * direction;
  }

  #handMove(sticks, elapsedS) {
    const right = this.#axis("ArrowRight", "ArrowLeft") + sticks.leftX;
    const up = this.#axis("KeyR", "KeyF") - sticks.rightY;
    const back = this.#axis("ArrowDown", "ArrowUp") + sticks.leftY;
    return [right, up, back].map((push, axis) => {
      const draggedM = M_PER_PIXEL * this.#speed * this.#handPixels[axis];
      return HAND_M_S * elapsedS * push + draggedM;
    });
  }

  #listenToKeyboard(onUse) {
    const codeOf = (event) => ALIASES[event.code] ?? event.code;
    addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || isForControl(event)) return;
      const code = codeOf(event);
      if (USED_KEYS.test(code)) {
        event.preventDefault();
        onUse();
      }
      this.chosenHands = HANDS_BY_KEY[code] ?? this.chosenHands;
      if (!event.repeat) this.#press(code); // a key held since before a reload is no press
    });
    addEventListener("keyup", (event) => this.#down.delete(codeOf(event)));
    addEventListener("blur", () => this.#down.clear());
  }

  #listenToButtons(onUse) {
    for (const [id, code] of Object.entries(TAPPED_BUTTONS)) {
      element(id).addEventListener("click", () => {
        this.#tapped.add(code);
        onUse();
      });
    }
    for (const [id, code] of Object.entries(HELD_BUTTONS)) {
      const button = element(id);
      const press = (event, ...endings) => {
        this.#press(code);
        onUse();
        // The button may be gone by then, so the window hears the end.
        for (const type of endings) {
          addEventListener(type, () => this.#down.delete(code), { once: true });
        }
        event.preventDefault();
      };
      button.addEventListener("pointerdown", (event) => {
        if (event.button === 0) press(event, "pointerup", "pointercancel");
      });
      button.addEventListener("keydown", (event) => {
        if (isForControl(event) && !event.repeat) press(event, "keyup");
      });
      button.addEventListener("pointerleave", () => this.#down.delete(code));
      button.addEventListener("contextmenu", (event) => event.preventDefault());
    }
  }

  #listenToStage(stage, onUse) {
    stage.addEventListener("contextmenu", (event) => event.preventDefault());
    stage.addEventListener("pointerdown", (event) => {
      stage.setPointerCapture(event.pointerId);
      focusScene();
      onUse();
    });
    stage.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
      if (buttons === LEFT_MOUSE) {
        this.#handPixels[0] += movementX;
        this.#handPixels[2] += movementY;
      } else if (buttons === RIGHT_MOUSE) {
        this.#lookPixels[0] -= movementX;
        this.#lookPixels[1] -= movementY;
      }
    });
    const onWheel = ({ deltaY }) => {
      this.#handPixels[1] -= deltaY / WHEEL_PER_PIXEL;
    };
    stage.addEventListener("wheel", onWheel, { passive: true });
  }
}
