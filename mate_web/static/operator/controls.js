// Reads the desk or the headset, whichever the operator uses, and sends its inputs.

import { Desk } from "./desk.js";
import { HandButtons } from "./hands.js";
import { Headset } from "./headset.js";
import { gamepad, Keys } from "./keys.js";

const DESK_PERIOD_MS = 20;
const MIN_DESK_PERIOD_MS = 8; // the link would drop a sooner input, and a tap with it
const MAX_STEP_S = 0.1;
const LONG_PRESS_MS = 1000;

/**
 * @typedef {object} ControlHandlers
 * @property {(input: object) => void} send Gets the fields of each `input` message.
 * @property {() => void} onChange Called when the operator changes the device.
 * @property {() => void} onTapY
 * @property {() => void} onHoldY
 */

/** An operator's devices. A spectator's headset is one too, but nothing of it is sent. */
export class Controls {
  /** @type {Desk | null} */
  desk = null;
  /** The desk, a headset, or null once a headset has been taken off. The robot then holds still. */
  active = null;
  /** The button that a bare hand's menu holds down, as the server last said. */
  menuButton = null;
  #keys = new Keys(() => this.#use(this.active ?? this.desk));
  handButtons = new HandButtons((side) => {
    this.#keys.chosenHands = [side];
  });
  #handlers;
  #lastTouches = null;
  #lastReadMs = 0;
  /** When Y went down. It is Infinity once that has counted as a hold, and null while Y is up. */
  #yDownMs = null;

  /** @param {ControlHandlers} handlers */
  constructor(handlers) {
    this.#handlers = handlers;
    setInterval(() => this.#readDesk(), DESK_PERIOD_MS);
  }

  get inHeadset() {
    return this.active instanceof Headset;
  }

  /** @returns {"keyboard" | "gamepad" | "headset" | null} Null for a spectator too. */
  get kind() {
    if (!this.desk || !this.active) return null;
    if (this.inHeadset) return "headset";
    return gamepad() ? "gamepad" : "keyboard";
  }

  /** The hands that the operator moves. */
  get selectedHands() {
    return this.inHeadset ? [0, 1] : this.#keys.chosenHands;
  }

  /** @param {object} welcome The desk goes on from the pose that this `welcome` message has. */
  begin(welcome) {
    this.#lastTouches = null;
    if (!welcome.seat) {
      this.desk = null;
      this.active = this.inHeadset ? this.active : null;
      return;
    }
    if (!this.desk) {
      this.desk = new Desk(this.#keys);
      this.active = this.desk;
    }
    this.desk.resume(welcome);
  }

  /** @param {import("../viewer/viewer.js").Viewer} viewer It renders into the headset from now. */
  async enterVr(viewer) {
    const onEnd = () => {
      this.#use(null);
      viewer.fitCanvas();
    };
    this.#use(await Headset.enter(viewer.renderer, onEnd));
  }

  /** @param {XRFrame | undefined} xrFrame */
  readHeadset(xrFrame) {
    if (this.inHeadset) this.#send(this.active.read(xrFrame));
  }

  /** @param {number[]} touches Of the newest frame. A new one makes that controller vibrate. */
  pulseOnTouch(touches) {
    const before = this.#lastTouches ?? touches;
    this.#lastTouches = touches;
    for (const side of [0, 1]) {
      if (touches[side] !== before[side]) this.active?.pulse(side);
    }
  }

  #use(device) {
    if (device === this.active) return;
    this.active = device;
    this.#handlers.onChange();
  }

  #readDesk() {
    const nowMs = performance.now();
    if (nowMs - this.#lastReadMs < MIN_DESK_PERIOD_MS) return;
    const elapsedS = Math.min(MAX_STEP_S, (nowMs - this.#lastReadMs) / 1000);
    this.#lastReadMs = nowMs;
    if (!this.active) this.#send({});
    else if (this.active === this.desk) this.#send(this.desk.read(elapsedS));
    this.handButtons.showSelected(this.selectedHands);
  }

  #send(input) {
    if (!this.desk) return;
    this.#handlers.send(input);
    this.#timeY(Boolean(input.left?.buttons?.[1]) || this.menuButton === "y");
  }

  /** A headset has no button to spare, so holding Y does something else than tapping it. */
  #timeY(isDown) {
    const nowMs = performance.now();
    if (!isDown) {
      if (Number.isFinite(this.#yDownMs)) this.#handlers.onTapY();
      this.#yDownMs = null;
      return;
    }
    this.#yDownMs ??= nowMs;
    if (this.kind !== "keyboard" && nowMs - this.#yDownMs > LONG_PRESS_MS) {
      this.#yDownMs = Infinity;
      this.#handlers.onHoldY();
    }
  }
}
