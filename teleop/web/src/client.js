// Joins the parts: what the server says goes to the display and the panel, and the controls' state goes back.

import { DESK, Desk } from "./desk.js";
import { Headset } from "./headset.js";
import { Keys } from "./keys.js";
import { Link } from "./link.js";
import { Panel } from "./panel.js";

const DESK_MS = 20;
const LONGEST_STEP_S = 0.1;
const HELD_BUTTONS = ["discard", "restore"];

export const element = (id) => document.getElementById(id);

export class Client {
  #display;
  #voice;
  #link;
  #keys = new Keys(element("view"), HELD_BUTTONS.map(element), () => this.#use(this.#controls ?? this.#desk));
  #panel = new Panel(element("panel"));
  #welcome = null;
  #status = null;
  /** Counts the scene's resets. */
  #start = null;
  #desk = null;
  /** The desk, a headset, or null once a headset has been taken off. The robot then holds still. */
  #controls = null;
  #touches = null;
  #muteDown = false;
  #readAt = 0;
  #drawnAt = 0;

  constructor(display, voice, hello) {
    [this.#display, this.#voice] = [display, voice];
    this.#link = new Link(
      { ...hello, device: DESK, virtual: true, voice: true },
      {
        welcome: (message) => this.#begin(message),
        scene: (scene) => this.#stage(scene),
        status: (status) => this.#update(status),
        signal: (signal) => voice.hear(signal),
        trouble: (text) => {
          element("trouble").textContent = text;
          this.#tell();
        },
      },
    );
    display.rig.add(this.#panel.board);
    display.renderer.setAnimationLoop((time, frame) => this.#draw(time, frame));
    setInterval(() => this.#readDesk(), DESK_MS);
    element("enter").onclick = () => this.#enter();
    element("mute").onclick = () => this.#mute();
    element("camera").onchange = ({ target }) => {
      display.cameraName = target.value;
    };
  }

  #begin(welcome) {
    this.#voice.begin(welcome, (message) => this.#link.send(message));
    if (welcome.seat && !this.#desk) {
      this.#desk = new Desk(this.#keys, welcome.rest);
      this.#controls = this.#desk;
    }
    if (welcome.seat) this.#desk.resume(welcome.present);
    this.#start = welcome.start;
    [this.#welcome, this.#touches] = [welcome, null];
    element("tools").hidden = false;
    element("keys").hidden = !welcome.seat;
    element("camera").hidden = !!welcome.seat;
    element("mute").hidden = !welcome.seat || !this.#voice.canSpeak;
  }

  #stage(scene) {
    this.#display.show(scene, this.#welcome);
    const option = (name) => new Option(name, name, false, name === this.#display.cameraName);
    element("camera").replaceChildren(...Object.keys(scene.cameras).map(option));
  }

  #update(status) {
    if (status.start !== this.#start) this.#desk?.reset();
    this.#start = status.start;
    this.#status = status;
    for (const button of HELD_BUTTONS) element(button).hidden = !(button in status.buttons);
    document.body.dataset.phase = status.phase;
    this.#voice.update(status.voices);
    this.#tell();
  }

  #tell() {
    if (!this.#status) return;
    const { lines, buttons } = this.#status;
    const offers = Object.entries(this.#controls?.names ?? {})
      .filter(([button]) => button in buttons)
      .map(([button, name]) => `${name}: ${buttons[button]}`);
    if (this.#welcome.seat && !this.#controls) offers.push("Click the picture to drive from this desk.");
    const trouble = this.#panel.board.visible && element("trouble").textContent;
    this.#panel.show([trouble, ...lines, ...this.#voice.lines, offers.join("     ")].filter(Boolean));
  }

  #use(controls) {
    this.#controls = controls;
    this.#panel.board.visible = controls instanceof Headset;
  }

  async #enter() {
    const leave = () => {
      this.#use(null);
      this.#display.fit();
    };
    try {
      this.#use(await Headset.enter(this.#display.renderer, leave));
    } catch (error) {
      element("trouble").textContent = `VR did not start: ${error.message}`;
    }
  }

  #mute() {
    this.#voice.toggleMute();
    element("mute").textContent = this.#voice.muted ? "Unmute" : "Mute";
  }

  #send(tracking) {
    if (!this.#welcome?.seat) return;
    if (this.#controls) this.#link.useDevice(this.#controls);
    this.#link.sendInput(tracking);
    const muteDown = !!tracking.left?.buttons?.[1];
    if (muteDown && !this.#muteDown) this.#mute();
    this.#muteDown = muteDown;
    const touches = this.#link.frame?.touches;
    for (const hand of touches && this.#touches ? [0, 1] : []) {
      if (touches[hand] !== this.#touches[hand]) this.#controls?.pulse(hand);
    }
    this.#touches = touches;
  }

  #readDesk() {
    const before = this.#readAt;
    this.#readAt = performance.now();
    if (!this.#controls) this.#send({});
    else if (this.#controls === this.#desk) {
      this.#send(this.#desk.read(Math.min(LONGEST_STEP_S, (this.#readAt - before) / 1000)));
    }
  }

  #draw(time, xrFrame) {
    const [elapsedS, frame] = [Math.max(0, time - this.#drawnAt) / 1000, this.#link.frame];
    this.#drawnAt = time;
    if (this.#controls instanceof Headset) this.#send(this.#controls.read(xrFrame));
    if (frame) this.#panel.hang(frame.view);
    this.#display.draw(frame, this.#desk?.head, elapsedS);
  }
}
