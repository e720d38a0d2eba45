// The tabs below a replay: its timeline, its events in words, and the plots of its actions.

import { element, make } from "../shared/dom.js";
import { Timeline, timelineLines } from "../shared/timeline.js";
import { Plots } from "./plots.js";

/** The chosen tab and robot stay when the episode changes. */
export class Details {
  #tab = "timeline";
  #replay = null;
  #timeline = null;
  #events = [];
  #plots = null;
  #tick = 0;
  #timeS = 0;
  #onSeek;

  /** @param {(tick: number) => void} onSeek */
  constructor(onSeek) {
    this.#onSeek = onSeek;
    for (const button of this.#buttons) button.onclick = () => this.#choose(button.value);
    element("plotted").onchange = () => {
      this.#plots = null;
      this.#choose("actions");
    };
  }

  /** @param {object} replay A `Replay` of `replay_data.py`. */
  show(replay) {
    const seekTo = (timeS) => this.#onSeek(timeS / replay.tickS);
    this.#replay = replay;
    this.#plots = null;
    this.#timeline = new Timeline(replay.timeline, { onSeek: seekTo });
    element("timeline").replaceChildren(this.#timeline.element);

    this.#events = timelineLines(replay.timeline).map(({ atS, text }) => {
      const button = make("button", { type: "button", onclick: () => seekTo(atS) }, text);
      return { atS, button };
    });
    const items = this.#events.map(({ button }) => make("li", {}, button));
    if (items.length === 0) items.push(make("li", {}, "No events were recorded."));
    element("event-list").replaceChildren(...items);

    const chosen = element("plotted").value;
    const option = ({ name }) => new Option(name, name, false, name === chosen);
    element("plotted").replaceChildren(...replay.robots.map(option));
    this.#choose(this.#tab);
  }

  /** Show the tab after the present one. */
  nextTab() {
    const tabs = this.#buttons.map((button) => button.value);
    this.#choose(tabs[(tabs.indexOf(this.#tab) + 1) % tabs.length]);
  }

  /**
   * @param {number} tick
   * @param {number} timeS The same moment.
   */
  setTime(tick, timeS) {
    this.#tick = tick;
    this.#timeS = timeS;
    if (this.#tab === "timeline") this.#timeline.setCursor(timeS);
    if (this.#tab === "actions") this.#plots.setTick(tick);
    if (this.#tab === "events") {
      for (const { atS, button } of this.#events) button.classList.toggle("begun", atS <= timeS);
    }
  }

  get #buttons() {
    return [...element("tabs").querySelectorAll("button")];
  }

  #choose(tab) {
    this.#tab = tab;
    for (const button of this.#buttons) {
      button.ariaPressed = button.value === tab;
      element(button.value).hidden = button.value !== tab;
    }
    element("plotted").hidden = tab !== "actions";
    element("legend").hidden = tab !== "actions";
    if (tab === "actions" && !this.#plots) this.#plot();
    this.setTime(this.#tick, this.#timeS);
  }

  #plot() {
    const { actionNames, actions, timeline } = this.#replay;
    const own = actions[element("plotted").value];
    this.#plots = new Plots(element("actions"), actionNames, own, this.#onSeek);
    const axis = `Each plot spans 0 to ${timeline.durationS.toFixed(1)} s.`;
    const colours = own.intended ? " Blue was executed, and yellow was intended." : "";
    element("legend").textContent = axis + colours;
  }
}
