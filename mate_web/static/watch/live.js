// `mate view --web`: shows the episodes that the server simulates, and passes on the controls.

import { element, make } from "../shared/dom.js";
import { decodeFloats } from "../viewer/shapes.js";
import {
  Milestones,
  reveal,
  setText,
  showBadge,
  showHeader,
  showPlayer,
  showRobots,
  showTrouble,
  toneOf,
} from "./panels.js";

const SLOW_SPEED = 0.8;
const LONG_WAIT_S = 2;
const SILENCE_MS = 6000; // the server says something every second

function resultRow({ seed, outcome, durationS }) {
  return make(
    "li",
    {},
    make("span", { className: "muted" }, `Seed ${seed}`),
    make("span", { className: `text ${toneOf(outcome)}` }, outcome?.text ?? "Skipped"),
    make("span", { className: "muted number" }, `${durationS.toFixed(1)} s`),
  );
}

/** The messages are those of `live.py` and `clients.py`. */
export class Live {
  #connection;
  #view;
  #room = null;
  #episode = null;
  #pace = { isPaused: false, waitingS: 0 };
  #speed = 1;
  #needsFraming = false;
  #isOver = false;

  /**
   * @param {import("./connection.js").Connection} connection
   * @param {import("./scene_view.js").SceneView} view
   */
  constructor(connection, view) {
    this.#connection = connection;
    this.#view = view;
    connection.handlers.room = (room) => {
      this.#room = room;
    };
    connection.handlers.episode = (episode) => this.#onEpisode(episode);
    connection.handlers.frame = (frame) => this.#onFrame(frame);
    connection.handlers.pace = (pace) => {
      this.#pace = pace;
      this.#showState();
    };
    connection.handlers.end = ({ text, isError }) => {
      connection.onClose = () => {};
      showTrouble(text, { tone: isError ? "bad" : "muted" });
      this.disconnect();
    };
    element("play").onclick = () => connection.send("toggle");
    element("step").onclick = () => connection.send("step");
    element("next-seed").onclick = () => this.#nextSeed();
    reveal("next-seed");
    setInterval(() => this.#showState(), 1000);
  }

  /** @returns {import("./keys.js").Binding[]} */
  get bindings() {
    const press = (id) => () => element(id).click();
    return [
      { labels: ["Space"], text: "Pause or go on", actions: { " ": press("play") } },
      { labels: ["→"], text: "One step", actions: { arrowright: press("step") }, repeats: true },
      { labels: ["N"], text: "Next seed", actions: { n: press("next-seed") } },
    ];
  }

  /** The server is gone. The last state stays, and the camera still moves. */
  disconnect() {
    this.#isOver = true;
    this.#showState();
  }

  #nextSeed() {
    if (this.#episode) this.#connection.send(`next ${this.#episode.seed}`);
  }

  #onEpisode(episode) {
    const { task, seed, robots, milestones, outcome, results, successes, finished } = episode;
    showPlayer();
    if (this.#room) this.#view.show(this.#room, episode.camera);
    this.#needsFraming ||= seed !== this.#episode?.seed;
    this.#room = null;
    this.#episode = episode;
    showHeader(task, `seed ${seed}`);
    showRobots(robots);
    new Milestones(milestones, outcome !== null).setTime(Number.POSITIVE_INFINITY);
    element("history").hidden = results.length === 0;
    element("score").textContent = finished > 0 ? `${successes} of ${finished} succeeded` : "";
    element("results").replaceChildren(...results.map(resultRow));
    this.#showState();
  }

  #onFrame({ timeS, pose, speed }) {
    const values = decodeFloats(pose);
    this.#view.setPose(values);
    if (this.#needsFraming) this.#view.frame([values]);
    this.#needsFraming = false;
    this.#speed = speed;
    setText(element("clock"), `${timeS.toFixed(2)} s`);
    this.#showState();
  }

  #showState() {
    if (!this.#episode) return;
    const { outcome, isLast } = this.#episode;
    const { isPaused } = this.#pace;
    if (outcome) showBadge(outcome.text, toneOf(outcome));
    else if (this.#isOver) showBadge("Stopped", "muted");
    else showBadge(isPaused ? "Paused" : "Live", isPaused ? "warning" : "live");
    setText(element("play"), isPaused ? "Play" : "Pause");
    setText(element("note"), this.#note());
    element("play").disabled = this.#isOver;
    element("step").disabled = this.#isOver || outcome !== null;
    element("next-seed").disabled = this.#isOver || isLast;
  }

  #note() {
    const { isPaused, waitingS } = this.#pace;
    if (this.#isOver) return "";
    if (performance.now() - this.#connection.heardAtMs > SILENCE_MS) {
      return "The server is silent. The connection may be slow or broken.";
    }
    if (waitingS >= LONG_WAIT_S) return `Waiting for the policy's action for ${waitingS} s.`;
    if (isPaused || this.#episode.outcome || this.#speed > SLOW_SPEED) return "";
    return (
      `Running at ${this.#speed.toPrecision(1)}× real time, as fast as the policy and the ` +
      "server allow. The simulation waits for each action."
    );
  }
}
