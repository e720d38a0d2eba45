// Two buttons that select a hand, and say in words what the marks in the scene show.

import { element, make } from "../shared/dom.js";
import { capitalised } from "./panel.js";

/**
 * @typedef {{grip: number, touching: boolean, in_reach: string | null, holding: string | null,
 *   surface_m: number}} HandCue One of the `hands` of a `hands` message.
 */

const NAMES = ["Left", "Right"];

function stateOf({ grip, touching, in_reach: inReach, holding }) {
  if (holding) return { text: `Holds ${holding}`, tone: "good" };
  if (inReach) return { text: `${capitalised(inReach)} in reach`, tone: "good" };
  if (touching) return { text: "Touching", tone: "touching" };
  return { text: grip > 0.5 ? "Closed" : "Open", tone: "muted" };
}

/** The buttons of the left and the right hand. */
export class HandButtons {
  #parts;

  /** @param {(side: number) => void} onSelect */
  constructor(onSelect) {
    this.#parts = NAMES.map((name, side) => {
      const state = make("span", { className: "hand-state muted" }, "Open");
      const grip = make("span", { className: "grip" });
      const properties = { type: "button", id: name.toLowerCase(), onclick: () => onSelect(side) };
      const button = make("button", properties, `${name} `, make("kbd", {}, side + 1), state, grip);
      return { button, state, grip };
    });
    element("hands").replaceChildren(...this.#parts.map(({ button }) => button));
  }

  /** @param {number[]} sides The hands that the keys move. */
  showSelected(sides) {
    for (const [side, { button }] of this.#parts.entries()) {
      const pressed = String(sides.includes(side));
      if (button.ariaPressed !== pressed) button.ariaPressed = pressed;
    }
  }

  /** @param {HandCue[]} cues */
  showCues(cues) {
    for (const [side, { state, grip }] of this.#parts.entries()) {
      const { text, tone } = stateOf(cues[side]);
      state.textContent = text;
      state.className = `hand-state ${tone}`;
      grip.style.setProperty("--grip", `${100 * cues[side].grip}%`);
    }
  }
}
