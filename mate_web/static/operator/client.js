// Connects the parts: the server's messages go to the display and the panel, and inputs go back.

import { element } from "../shared/dom.js";
import { DESK, Desk } from "./desk.js";
import { Headset } from "./headset.js";
import { Keys } from "./keys.js";
import { Link } from "./link.js";
import { Panel } from "./panel.js";

const DESK_PERIOD_MS = 20;
const MAX_STEP_S = 0.1;
const HELD_BUTTONS = ["discard", "restore"];

/** An operator's or a spectator's side of a session. It runs from when it is made. */
export class Client {
  #display;
  #voice;
  #link;
  #keys;
  #panel = new Panel(element("panel"));
  #welcome = null;
  #status = null;
  /** Counts the scene's resets. */
  #start = null;
  #desk = null;
  /** The desk, a headset, or null once a headset has been taken off. The robot then holds still. */
  #controls = null;
  #lastTouches = null;
  #muteWasDown = false;
  #lastReadMs = 0;
  #lastRenderMs = 0;

  /**
   * @param {import("./display.js").Display} display
   * @param {import("./voice.js").Voice} voice
   * @param {{token: string, name: string, automated: boolean}} hello Who joins.
   */
  constructor(display, voice, hello) {
    this.#display = display;
    this.#voice = voice;
    const onKeysUsed = () => this.#useControls(this.#controls ?? this.#desk);
    this.#keys = new Keys(element("view"), HELD_BUTTONS.map(element), onKeysUsed);
    this.#link = new Link(
      { ...hello, device: DESK, virtual: true, voice: true },
      {
        welcome: (welcome) => this.#onWelcome(welcome),
        scene: (scene) => this.#onScene(scene),
        status: (status) => this.#onStatus(status),
        signal: (signal) => voice.onSignal(signal),
        trouble: (text) => this.#onTrouble(text),
      },
    );
    display.rig.add(this.#panel.board);
    display.viewer.renderer.setAnimationLoop((timeMs, xrFrame) => this.#render(timeMs, xrFrame));
    setInterval(() => this.#readDesk(), DESK_PERIOD_MS);
    element("enter").onclick = () => this.#enterVr();
    element("mute").onclick = () => this.#toggleMute();
    element("camera").onchange = ({ target }) => {
      display.cameraName = target.value;
    };
  }

  #onWelcome(welcome) {
    const isOperator = Boolean(welcome.seat);
    this.#voice.begin(welcome, (message) => this.#link.send(message));
    if (isOperator && !this.#desk) {
      this.#desk = new Desk(this.#keys, welcome.rest);
      this.#controls = this.#desk;
    }
    if (isOperator) this.#desk.resume(welcome.present);
    this.#start = welcome.start;
    this.#welcome = welcome;
    this.#lastTouches = null;
    element("tools").hidden = false;
    element("keys").hidden = !isOperator;
    element("camera").hidden = isOperator;
    element("mute").hidden = !isOperator || !this.#voice.canSpeak;
  }

  #onScene(scene) {
    this.#display.show(scene, this.#welcome);
    const options = Object.keys(scene.cameras).map((name) => {
      const selected = name === this.#display.cameraName;
      return new Option(name, name, false, selected);
    });
    element("camera").replaceChildren(...options);
  }

  #onStatus(status) {
    if (status.start !== this.#start) this.#desk?.reset();
    this.#start = status.start;
    this.#status = status;
    for (const button of HELD_BUTTONS) element(button).hidden = !(button in status.buttons);
    document.body.dataset.phase = status.phase;
    this.#voice.update(status.voices);
    this.#updatePanel();
  }

  #onTrouble(text) {
    element("trouble").textContent = text;
    this.#updatePanel();
  }

  #updatePanel() {
    if (!this.#status) return;
    const { lines, buttons } = this.#status;
    const hints = [];
    for (const [button, name] of Object.entries(this.#controls?.buttonNames ?? {})) {
      if (button in buttons) hints.push(`${name}: ${buttons[button]}`);
    }
    if (this.#welcome.seat && !this.#controls) {
      hints.push("Click the picture to drive from this desk.");
    }
    // In a headset, the page's own line for trouble cannot be seen.
    const trouble = this.#panel.board.visible ? element("trouble").textContent : "";
    const allLines = [trouble, ...lines, ...this.#voice.lines, hints.join("     ")];
    this.#panel.show(allLines.filter(Boolean));
  }

  #useControls(controls) {
    this.#controls = controls;
    this.#panel.board.visible = controls instanceof Headset;
  }

  async #enterVr() {
    const onEnd = () => {
      this.#useControls(null);
      this.#display.viewer.fitCanvas();
    };
    try {
      this.#useControls(await Headset.enter(this.#display.viewer.renderer, onEnd));
    } catch (error) {
      element("trouble").textContent = `VR did not start: ${error.message}`;
    }
  }

  #toggleMute() {
    this.#voice.toggleMute();
    element("mute").textContent = this.#voice.muted ? "Unmute" : "Mute";
  }

  #sendInput(input) {
    if (!this.#welcome?.seat) return;
    if (this.#controls) this.#link.useDevice(this.#controls);
    this.#link.sendInput(input);
    const muteIsDown = Boolean(input.left?.buttons?.[1]);
    if (muteIsDown && !this.#muteWasDown) this.#toggleMute();
    this.#muteWasDown = muteIsDown;
    this.#pulseOnTouch();
  }

  #pulseOnTouch() {
    const before = this.#lastTouches;
    const touches = this.#link.frame?.touches;
    this.#lastTouches = touches;
    if (!before || !touches) return;
    for (const side of [0, 1]) {
      if (touches[side] !== before[side]) this.#controls?.pulse(side);
    }
  }

  #readDesk() {
    const nowMs = performance.now();
    const elapsedS = Math.min(MAX_STEP_S, (nowMs - this.#lastReadMs) / 1000);
    this.#lastReadMs = nowMs;
    if (!this.#controls) this.#sendInput({});
    else if (this.#controls === this.#desk) this.#sendInput(this.#desk.read(elapsedS));
  }

  #render(timeMs, xrFrame) {
    const elapsedS = Math.max(0, timeMs - this.#lastRenderMs) / 1000;
    const frame = this.#link.frame;
    this.#lastRenderMs = timeMs;
    if (this.#controls instanceof Headset) this.#sendInput(this.#controls.read(xrFrame));
    if (frame) this.#panel.placeBoard(frame.view);
    this.#display.render(frame, this.#desk?.head, elapsedS);
  }
}
