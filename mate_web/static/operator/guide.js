// The guided practice. It runs in the practice phase, where nothing is recorded, and it changes
// nothing in the scene that the partners share: its ball is only in this page.

import { element } from "../shared/dom.js";
import * as THREE from "../vendor/three.module.js";
import { CLOSING, STEPS, wayToBall } from "./guide_steps.js";
import { fill, labelButton } from "./panel.js";
import { headingOf } from "./rig.js";

const BALL_IN_TORSO_M = new THREE.Vector3(0.34, -0.1, 0.17);
const BALL_RADIUS_M = 0.025;
const CLOSING_MS = 20000;

/** A headset has its own practice. Keyboard and gamepad share one. */
function memoryKey(device) {
  return device === "headset" ? "practised in a headset" : "practised at a desk";
}

/** Leads an operator through the steps. It begins by itself on a device that has not had it. */
export class Guide {
  #display;
  #ball = new THREE.Mesh(
    new THREE.SphereGeometry(BALL_RADIUS_M, 16, 12),
    new THREE.MeshLambertMaterial({ color: "#ffd400", emissive: "#665500" }),
  );
  #device = null;
  /** The present step's index in `STEPS`, or null. */
  #index = null;
  /** The observation as the present step began. */
  #start = null;
  #tip = "";
  #closingUntilMs = 0;
  #inPractice = false;
  #calibrated = false;

  /** @param {import("./display.js").Display} display */
  constructor(display) {
    this.#display = display;
    this.#ball.visible = false;
    display.viewer.world.add(this.#ball);
    element("practise").onclick = () => this.#begin();
    element("skip-guide").onclick = () => this.#end();
    // In the capture phase, so that an Escape which only leaves a control is told apart.
    addEventListener("keydown", (event) => this.#onKey(event), { capture: true });
  }

  /** Whether the operator is in the middle of it. */
  get learning() {
    return this.#inPractice && this.#index !== null;
  }

  /** The headline and the text, or nothing while it is not shown. */
  get lines() {
    if (this.learning) {
      const steps = STEPS.filter((step) => this.#device in step.texts);
      const step = STEPS[this.#index];
      const title = `Guided practice, ${steps.indexOf(step) + 1} of ${steps.length}`;
      return [title, step.texts[this.#device], this.#tip];
    }
    const isClosing = this.#inPractice && performance.now() < this.#closingUntilMs;
    return isClosing ? ["Well done", CLOSING[this.#device], ""] : [];
  }

  /** @param {"keyboard" | "gamepad" | "headset" | null} device What the operator uses now. */
  useDevice(device) {
    const before = this.#device;
    if (device === before) return;
    this.#device = device;
    if (before && device && memoryKey(before) === memoryKey(device)) return;
    this.#index = null;
    this.#closingUntilMs = 0;
    if (device && !localStorage.getItem(memoryKey(device))) this.#begin();
  }

  /**
   * @param {string | null} phase The session's, or null while it is not known.
   * @param {object | undefined} seat The status of the operator's seat.
   */
  onStatus(phase, seat) {
    const saidReady = seat?.ready || (phase === "countdown" && !seat?.learning);
    if (saidReady && this.#device) this.#end();
    this.#inPractice = phase === "practice";
    this.#calibrated = Boolean(seat?.calibrated);
    if (!this.#inPractice) this.#start = null;
    element("practise").hidden = !this.#device;
    element("practise").disabled = !this.#inPractice;
    this.#show();
  }

  /** Skip it, or begin it again. */
  toggle() {
    if (this.learning) this.#end();
    else if (this.#inPractice) this.#begin();
  }

  /**
   * Check whether the step is done. Call it after the display has been posed.
   * @param {number[] | undefined} head The pose of the desk's head.
   * @param {boolean} jumped Whether the scene was reset, which is nothing that the operator did.
   */
  update(head, jumped) {
    this.#ball.visible = this.learning && Boolean(STEPS[this.#index].hasBall);
    if (!this.learning) return;
    const now = this.#observe(head);
    if (jumped || !this.#start) this.#start = now;
    const step = STEPS[this.#index];
    this.#tip = step.hasBall ? wayToBall(now) : "";
    if (step.isDone(now, this.#start)) this.#goTo(this.#index + 1);
    this.#show();
  }

  #observe(head) {
    const { pelvis, torso, graspPoints } = this.#display.robot;
    torso.localToWorld(this.#ball.position.copy(BALL_IN_TORSO_M));
    const toBall = (point) => BALL_IN_TORSO_M.clone().sub(torso.worldToLocal(point.clone()));
    const [left, right] = graspPoints.map(toBall);
    return {
      place: pelvis.getWorldPosition(new THREE.Vector3()).setZ(0),
      heading: headingOf(pelvis),
      gaze: new THREE.Quaternion().fromArray(head, 3),
      toBall: left.length() < right.length() ? left : right,
      grip: Math.max(...this.#display.cues.map((cue) => cue.grip)),
      calibrated: this.#calibrated,
    };
  }

  #onKey({ key, target }) {
    if (key === "Escape" && target === element("stage") && this.lines.length > 0) this.#end();
  }

  #begin() {
    this.#goTo(0);
    this.#show();
  }

  #goTo(index) {
    const next = STEPS.findIndex((step, each) => each >= index && this.#device in step.texts);
    this.#start = null;
    this.#tip = "";
    this.#index = next;
    if (next >= 0) return;
    this.#end();
    this.#closingUntilMs = performance.now() + CLOSING_MS;
  }

  #end() {
    if (this.#index !== null) localStorage.setItem(memoryKey(this.#device), "yes");
    this.#index = null;
    this.#closingUntilMs = 0;
    this.#show();
  }

  #show() {
    const [title, text, tip] = this.lines;
    element("guide").hidden = !title;
    fill("guide-title", title ?? "");
    fill("guide-text", text ?? "");
    fill("guide-tip", tip ?? "");
    labelButton("skip-guide", this.learning ? "Skip" : "Close", "Esc");
  }
}
