// Connects the parts: the server's messages go to the display and the panel, and inputs go back.

import { element } from "../shared/dom.js";
import { Board } from "./board.js";
import { Controls } from "./controls.js";
import { DESK } from "./desk.js";
import { focusScene, manageFocus } from "./focus.js";
import { Guide } from "./guide.js";
import { Headset } from "./headset.js";
import { Link } from "./link.js";
import { Log } from "./log.js";
import { fill, showButtons, showControlsOf, showStatus, showTrouble } from "./panel.js";
import { Player } from "./player.js";
import { linkLost, serverRestarted, serverStopped } from "./trouble.js";

const DESK_IS_IDLE = "Press a key or click the scene to drive from this desk.";
const BOARD_RAISED_FOR_TAKE_M = 0.2;

/** An operator's or a spectator's side of a session. */
export class Client {
  #display;
  #voice;
  #guide;
  #controls;
  #board = new Board();
  #log = new Log(element("log"));
  #player = new Player((message) => this.#link?.send(message));
  #link = null;
  #welcome = null;
  #status = null;
  /** @type {import("./trouble.js").Trouble | null} Set while the status cannot be trusted. */
  #trouble = null;
  #heardStop = false;
  /** Counts the scene's resets. */
  #start = null;
  #lastRenderMs = 0;

  /**
   * @param {import("./display.js").Display} display
   * @param {import("./voice.js").Voice} voice
   */
  constructor(display, voice) {
    this.#display = display;
    this.#voice = voice;
    this.#guide = new Guide(display);
    this.#controls = new Controls({
      send: (input) => this.#sendInput(input),
      onChange: () => this.#update(),
      onTapY: () => this.#toggleMute(),
      onHoldY: () => this.#guide.toggle(),
    });
    manageFocus();
    display.rig.add(this.#board.mesh);
    display.viewer.renderer.setAnimationLoop((timeMs, xrFrame) => this.#render(timeMs, xrFrame));
    element("enter").onclick = () => this.#enterVr();
    element("mute").onclick = () => this.#toggleMute();
    Headset.available().then((available) => {
      element("enter").hidden = !available;
    });
  }

  /**
   * Take part in the session, through any number of reconnections.
   * @param {{token: string, name: string, automated: boolean}} hello Who joins.
   * @param {() => void} onWelcome
   * @returns {Promise<import("./link.js").Refusal>} Once the server refuses, if it ever does.
   */
  join(hello, onWelcome) {
    return new Promise((resolve) => {
      const handlers = {
        welcome: (welcome) => {
          onWelcome();
          this.#onWelcome(welcome);
        },
        scene: (scene) => this.#display.show(scene, this.#welcome),
        status: (status) => this.#onStatus(status),
        log: ({ entries }) => this.#log.addEntries(entries),
        hands: ({ hands }) => this.#onCues(hands),
        signal: (signal) => this.#voice.onSignal(signal),
        stopped: (stopped) => this.#onStopped(stopped),
        lost: () => this.#onLost(),
        refused: (refusal) => resolve(this.#leave(refusal)),
      };
      const abilities = { device: DESK, virtual: true, voice: true, assisted: true };
      this.#link = new Link({ ...hello, ...abilities }, handlers);
    });
  }

  get #wholeBody() {
    return this.#welcome.action_mode === "whole_body";
  }

  #onWelcome(welcome) {
    const { seat, name, session } = welcome;
    if (this.#welcome && session !== this.#welcome.session) {
      this.#log.add("stopped", serverRestarted(this.#heardStop ? null : this.#status));
      this.#log.restart();
    }
    this.#welcome = welcome;
    this.#start = welcome.start;
    this.#heardStop = false;
    this.#voice.begin(welcome, (message) => this.#link?.send(message));
    this.#controls.begin(welcome);
    showControlsOf(welcome.action_mode);
    if (seat) localStorage.setItem("pseudonym", name);
    element("close-up").hidden = !seat;
    element("show-help").hidden = !seat;
    if (element("session").hidden) {
      element("session").hidden = false;
      element("tools").hidden = false;
      focusScene();
    }
  }

  #onStatus(status) {
    if (status.start !== this.#start) this.#controls.desk?.reset();
    if (this.#trouble) this.#log.add("joined", "This page is connected again.");
    this.#start = status.start;
    this.#status = status;
    this.#trouble = null;
    this.#controls.menuButton = status.seats[this.#welcome.seat]?.menu_button;
    this.#voice.update(status.voices);
    this.#update();
  }

  #onCues(cues) {
    this.#display.cues = cues;
    this.#controls.handButtons.showCues(cues);
  }

  #onStopped(stopped) {
    this.#heardStop = true;
    this.#trouble = serverStopped(stopped);
    this.#update();
  }

  #onLost() {
    if (this.#trouble) return;
    this.#trouble = linkLost(this.#status);
    this.#log.add("fault", "This page lost its connection to the server.");
    this.#update();
  }

  /** Returns the refusal for the form, with what this page knows about the last take. */
  #leave({ code, message }) {
    const earlier = code === "wrong_token" ? this.#trouble?.fate : null;
    this.#link = null;
    this.#voice.end();
    this.#voice.closeMicrophone(); // the form asks again whether to talk
    this.#display.viewer.renderer.xr.getSession()?.end(); // the form is not seen in a headset
    element("help").close();
    element("session").hidden = true;
    element("tools").hidden = true;
    fill("who", "");
    return { code, message: earlier ? `${earlier} ${message}` : message };
  }

  /** Bring all text up to date, on the page and in the headset. */
  #update() {
    if (!this.#link) return;
    const status = this.#trouble ? null : this.#status;
    const { seat } = this.#welcome;
    const isReviewing = seat && status?.phase === "review";
    this.#player.show(isReviewing ? status.take : null);
    if (status) this.#display.watching = this.#player.watching;
    if (seat) this.#controls.desk.turnsHead = !this.#player.watching;
    this.#display.showsCues = Boolean(status) && !status.take;
    element("hands").hidden = !this.#display.showsCues;
    this.#guide.useDevice(this.#controls.kind);
    this.#guide.onStatus(status?.phase ?? null, status?.seats[seat]);
    element("camera-field").hidden = Boolean(seat) && !this.#player.watching;
    element("frames-note").hidden = !seat || !status || this.#player.watching;
    element("body-keys").hidden = !seat || !this.#wholeBody || this.#player.watching;
    element("mute").hidden = !seat || !this.#voice.canSpeak;
    this.#board.mesh.visible = this.#controls.inHeadset;
    if (status) {
      this.#showSession(status);
    } else if (this.#trouble) {
      showTrouble(this.#trouble);
      showButtons({}, [], {});
      this.#board.show([this.#trouble.headline, this.#trouble.text]);
    }
  }

  #showSession(status) {
    const { seat, name } = this.#welcome;
    const { desk, active, kind } = this.#controls;
    const { roles } = status.words;
    const hints = [...status.words.hints, ...this.#voice.hints];
    if (seat && !active) hints.push(DESK_IS_IDLE);
    fill("who", seat ? `${name} drives ${seat}, the ${roles[seat]}` : "Spectator");
    showStatus(status, seat, hints);
    fill("voice", this.#voice.lines.join(" "));
    const labels = { ...status.buttons };
    // A keyboard has the player's own button for that.
    if (kind === "keyboard" && status.take && !this.#player.watching) delete labels.b;
    showButtons(labels, status.waiting, desk?.buttonNames);
    if (this.#controls.inHeadset) this.#board.show(this.#boardLines(status).filter(Boolean));
  }

  #boardLines({ lines, words, buttons, phase }) {
    const { active, desk } = this.#controls;
    const labelled = Object.entries(active.buttonNames).filter(([button]) => button in buttons);
    const keys = labelled.map(([button, name]) => `${name}: ${buttons[button]}`);
    const guideLines = this.#guide.lines;
    if (this.#guide.learning) return [...guideLines, ...words.hints, "Hold Y: skip the practice"];
    if (desk && phase === "practice") keys.push("Hold Y: guided practice");
    if (guideLines.length > 0) return [...guideLines, ...words.hints, keys.join("     ")];
    if (this.#player.watching) return [words.headline, ...words.hints, keys.join("     ")];
    const showsVoice = phase !== "recording" || this.#voice.muted;
    return [...lines, ...(showsVoice ? this.#voice.lines : []), keys.join("     ")];
  }

  async #enterVr() {
    try {
      await this.#controls.enterVr(this.#display.viewer);
    } catch (error) {
      this.#log.add(
        "fault",
        `VR did not start: ${error.message} Check the headset, and try again.`,
      );
    }
  }

  #toggleMute() {
    this.#voice.toggleMute();
    element("mute").textContent = this.#voice.muted ? "Unmute" : "Mute";
  }

  #sendInput(input) {
    const link = this.#link;
    if (!link) return;
    if (this.#controls.active) link.useDevice(this.#controls.active);
    link.sendInput({ ...input, learning: this.#guide.learning });
    if (link.frame) this.#controls.pulseOnTouch(link.frame.touches);
  }

  #render(timeMs, xrFrame) {
    const elapsedS = Math.max(0, timeMs - this.#lastRenderMs) / 1000;
    const display = this.#display;
    this.#lastRenderMs = timeMs;
    this.#controls.readHeadset(xrFrame);
    if (!display.viewer.model || element("session").hidden) return;
    const frame = this.#link.frame;
    const head = this.#controls.desk?.head;
    display.selectedHands = this.#controls.selectedHands;
    if (frame) {
      this.#board.place(frame.view, display.watching ? BOARD_RAISED_FOR_TAKE_M : 0);
      this.#player.follow(frame.tick);
      this.#guide.update(head, display.pose(frame, elapsedS));
    }
    display.render(head);
  }
}
