// Plays the take in review. The server sends its poses in this page's frames, and in nobody else's.

import { element } from "../shared/dom.js";
import { isForControl } from "./focus.js";
import { fill, labelButton } from "./panel.js";

const TICK_HZ = 50;
const SEEK_TICKS = { ArrowLeft: -TICK_HZ, ArrowRight: TICK_HZ };

function seconds(ticks) {
  return (ticks / TICK_HZ).toFixed(1);
}

/** The play button and the slider, and their keys. */
export class Player {
  /** The status's `take`, or null outside a review. */
  #take = null;
  #tick = 0;
  /** A tick that was asked for. Until a frame has it, older frames must not move the slider. */
  #soughtTick = null;
  #send;

  /** @param {(message: object) => void} send Sends a message to the server. */
  constructor(send) {
    this.#send = send;
    element("play").onclick = () => this.#toggle();
    element("seek").oninput = ({ target }) => this.#seek(target.valueAsNumber);
    addEventListener("keydown", (event) => this.#onKey(event));
  }

  /** Whether the frames show the take. */
  get watching() {
    return Boolean(this.#take?.watching);
  }

  /** @param {{number: number, ticks: number, watching: boolean, playing: boolean} | null} take */
  show(take) {
    if (!take || take.playing || take.watching !== this.watching) this.#soughtTick = null;
    this.#take = take;
    element("player").hidden = !take;
    if (!take) return;
    element("seek").max = take.ticks;
    const playLabel = take.watching ? "Play" : "Watch";
    labelButton("play", take.playing ? "Pause" : playLabel, "Space");
  }

  /** @param {number} tick Of the newest frame. */
  follow(tick) {
    if (tick === this.#soughtTick) this.#soughtTick = null;
    if (this.#take && this.#soughtTick === null) this.#showTick(tick);
  }

  #showTick(tick) {
    const position = `${seconds(tick)} / ${seconds(this.#take.ticks)} s`;
    this.#tick = tick;
    element("seek").value = tick;
    element("seek").ariaValueText = position;
    fill("position", position);
  }

  #onKey(event) {
    if (!this.#take || event.ctrlKey || event.metaKey || event.altKey) return;
    const isOnSlider = event.target === element("seek");
    if (isForControl(event) && !isOnSlider) return;
    if (event.code === "Space" && !event.repeat) this.#toggle();
    if (event.code in SEEK_TICKS) {
      event.preventDefault();
      this.#seek(this.#tick + SEEK_TICKS[event.code]);
    }
  }

  #toggle() {
    const { watching, playing, ticks } = this.#take;
    const startsAgain = !watching || (!playing && this.#tick >= ticks);
    this.#request(startsAgain ? 0 : this.#tick, !playing);
  }

  #seek(tick) {
    this.#soughtTick = Math.min(Math.max(tick, 0), this.#take.ticks);
    this.#showTick(this.#soughtTick);
    this.#request(this.#soughtTick, false);
  }

  #request(tick, playing) {
    this.#send({ type: "watch", take: this.#take.number, tick, playing });
  }
}
