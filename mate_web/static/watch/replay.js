// Plays a stored episode: the clock, the slider and what follows them.

import { element, make } from "../shared/dom.js";
import { timelineLines } from "../shared/timeline.js";
import { decodeFloats } from "../viewer/shapes.js";
import { IS_FRAMED, writeAddress } from "./address.js";
import { CameraFrames } from "./camera_frames.js";
import { Details } from "./details.js";
import {
  Milestones,
  reveal,
  setText,
  showBadge,
  showHeader,
  showPlayer,
  showRobots,
  toneOf,
} from "./panels.js";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];
const FRAMING_POSES = 12;
const LONGEST_FRAME_S = 0.5; // a tab in the background gets no frames, and must not jump ahead
const ADDRESS_DELAY_MS = 400; // browsers limit how often a page may change its address
const NOTHING_TO_SEE = "This episode has neither a scene nor camera frames.";

/** One episode at a time. Give it one with `show`. */
export class Replay {
  /** @type {object | null} The episode, as a `Replay` of `replay_data.py`. */
  data = null;
  #view;
  #details = new Details((tick) => this.#seek(tick));
  #milestones = null;
  #showPicture = null;
  #eventTicks = [];
  #position = 0; // in ticks, with a fraction while it plays
  #animation = null;
  #addressTimer = null;

  /** @param {import("./scene_view.js").SceneView} screen */
  constructor(view) {
    this.#view = view;
    const option = (speed) => new Option(`${speed}×`, speed, false, speed === 1);
    element("speed").replaceChildren(...SPEEDS.map(option));
    element("play").onclick = () => this.#toggle();
    element("back").onclick = () => this.#step(-1);
    element("step").onclick = () => this.#step(1);
    element("slider").oninput = () => this.#seek(element("slider").valueAsNumber);
    reveal("track", "back", "speed", "details");
  }

  /** @returns {import("./keys.js").Binding[]} */
  get bindings() {
    const ifShown = (action) => (event) => this.data && action(event);
    const step = (sign) =>
      ifShown((event) => this.#step(event.shiftKey ? sign / this.data.tickS : sign));
    const toEvent = (sign) => ifShown(() => this.#toEvent(sign));
    const toShare = (share) => ifShown(() => this.#seek(share * this.data.ticks));
    return [
      { labels: ["Space"], text: "Play or pause", actions: { " ": ifShown(() => this.#toggle()) } },
      {
        labels: ["←", "→"],
        text: "One step, or with Shift one second",
        actions: { arrowleft: step(-1), arrowright: step(1) },
        repeats: true,
      },
      {
        labels: ["[", "]"],
        text: "The previous or the next event",
        actions: { "[": toEvent(-1), "]": toEvent(1) },
      },
      {
        labels: ["Home", "End"],
        text: "The start or the end",
        actions: { home: toShare(0), end: toShare(1) },
      },
      {
        labels: [",", "."],
        text: "Slower or faster",
        actions: { ",": () => this.#changeSpeed(-1), ".": () => this.#changeSpeed(1) },
      },
      {
        labels: ["T"],
        text: "Timeline, events or actions",
        actions: { t: ifShown(() => this.#details.nextTab()) },
      },
    ];
  }

  /**
   * @param {object} data A `Replay` of `replay_data.py`.
   * @param {number | null} timeS Where to wait. Without that, it plays from the start.
   */
  show(data, timeS) {
    this.leave();
    this.data = data;
    showPlayer();
    showHeader(data.id, `${data.task} · ${data.origin}`);
    showBadge(data.outcome.text, toneOf(data.outcome));
    showRobots(data.robots);
    this.#milestones = new Milestones(data.milestones, true);
    this.#details.show(data);
    this.#showTrack();
    this.#showPicture = data.motion ? this.#showScene() : this.#showFrames();
    const isEmpty = !data.motion && data.cameraFrames.length === 0;
    element("remark").textContent = isEmpty ? NOTHING_TO_SEE : data.note;
    this.waitAt(timeS ?? 0);
    const avoidsMotion = matchMedia("(prefers-reduced-motion: reduce)").matches;
    if (timeS === null && !IS_FRAMED && !avoidsMotion) this.#play();
  }

  /** @param {number} timeS Pause there. */
  waitAt(timeS) {
    this.#pause();
    this.#moveTo(Math.round(timeS / this.data.tickS));
  }

  /** Pause, and leave the address alone: it is about to name another episode. */
  leave() {
    this.#pause();
    clearTimeout(this.#addressTimer);
    this.#addressTimer = null;
  }

  /** Show no episode. */
  clear() {
    this.leave();
    this.data = null;
    showHeader("Watch", "");
    element("player").hidden = true;
    element("outcome").hidden = true;
  }

  /** Put the time in the address now. */
  saveTime() {
    writeAddress({ t: this.#timeS.toFixed(2) });
  }

  get #tick() {
    return Math.floor(this.#position);
  }

  get #timeS() {
    return Number((this.#tick * this.data.tickS).toFixed(3));
  }

  #showTrack() {
    const { timeline, ticks, tickS } = this.data;
    const lines = timelineLines(timeline);
    const marks = lines.map(({ atS, text }) => {
      const isMilestone = timeline.marks.some((mark) => mark.atS === atS);
      const mark = make("span", { className: isMilestone ? "milestone" : "", title: text });
      mark.style.left = `${(100 * atS) / timeline.durationS}%`;
      return mark;
    });
    element("marks").replaceChildren(...marks);
    element("slider").max = ticks;
    this.#eventTicks = lines.map(({ atS }) => Math.round(atS / tickS));
  }

  #showScene() {
    const { motion, ticks, camera } = this.data;
    const poses = decodeFloats(motion.poses);
    const width = poses.length / (ticks + 1);
    const poseAt = (tick) => poses.subarray(tick * width, (tick + 1) * width);
    const sample = (_, index) => poseAt(Math.round((ticks * index) / (FRAMING_POSES - 1)));
    this.#view.show(motion.room, camera);
    this.#view.frame(Array.from({ length: FRAMING_POSES }, sample));
    return (tick) => this.#view.setPose(poseAt(tick));
  }

  #showFrames() {
    this.#view.hide();
    const frames = new CameraFrames(this.data.cameraFrames);
    return (tick) => frames.setTick(tick);
  }

  #moveTo(position) {
    const { ticks, timeline } = this.data;
    this.#position = Math.min(Math.max(position, 0), ticks);
    const clock = `${this.#timeS.toFixed(2)} / ${timeline.durationS.toFixed(2)} s`;
    setText(element("clock"), clock);
    element("slider").value = this.#tick;
    element("slider").ariaValueText = clock;
    this.#milestones.setTime(this.#timeS);
    this.#details.setTime(this.#tick, this.#timeS);
    this.#showPicture(this.#tick);
  }

  #saveTimeSoon() {
    this.#addressTimer ??= setTimeout(() => {
      this.#addressTimer = null;
      this.saveTime();
    }, ADDRESS_DELAY_MS);
  }

  #seek(tick) {
    this.#pause();
    this.#moveTo(Math.round(tick));
    this.#saveTimeSoon();
  }

  #step(ticks) {
    this.#seek(this.#tick + ticks);
  }

  #toEvent(sign) {
    const next = this.#eventTicks.find((tick) => tick > this.#tick) ?? this.data.ticks;
    const previous = this.#eventTicks.findLast((tick) => tick < this.#tick) ?? 0;
    this.#seek(sign > 0 ? next : previous);
  }

  #changeSpeed(sign) {
    const select = element("speed");
    select.selectedIndex = Math.min(Math.max(select.selectedIndex + sign, 0), SPEEDS.length - 1);
  }

  #toggle() {
    if (this.#animation === null) this.#play();
    else this.#seek(this.#tick);
  }

  #play() {
    if (this.#tick === this.data.ticks) this.#moveTo(0);
    element("play").textContent = "Pause";
    let lastMs = null;
    const advance = (nowMs) => {
      const elapsedS = Math.min((nowMs - (lastMs ?? nowMs)) / 1000, LONGEST_FRAME_S);
      lastMs = nowMs;
      this.#animation = requestAnimationFrame(advance);
      const position =
        this.#position + (elapsedS * Number(element("speed").value)) / this.data.tickS;
      if (Math.floor(position) === this.#tick)
        this.#position = position; // nothing new to show
      else this.#moveTo(position);
      if (this.#tick === this.data.ticks) this.#pause();
    };
    this.#animation = requestAnimationFrame(advance);
  }

  #pause() {
    cancelAnimationFrame(this.#animation);
    this.#animation = null;
    element("play").textContent = "Play";
  }
}
