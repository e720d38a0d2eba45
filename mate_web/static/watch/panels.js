// The texts around the scene: the header, the notices, the milestones and the robots.

import { element, make } from "../shared/dom.js";

/**
 * @typedef {{success: boolean, text: string}} Outcome
 * @typedef {{text: string, atS: number | null}} Milestone
 * @typedef {{name: string, role: string, instruction: string, driver: string}} Robot
 */

/** @param {...string} ids The elements to show. */
export function reveal(...ids) {
  for (const id of ids) element(id).hidden = false;
}

/**
 * Change a text only if it differs, so that a screen reader says it once.
 * @param {HTMLElement} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * @param {Outcome | null} outcome
 * @returns {string} The theme's class for its colour.
 */
export function toneOf(outcome) {
  if (!outcome) return "muted";
  return outcome.success ? "good" : "bad";
}

/**
 * @param {string} title
 * @param {string} facts
 */
export function showHeader(title, facts) {
  document.title = `${title} · MATE`;
  element("title").textContent = title;
  element("facts").textContent = facts;
}

/**
 * @param {string} text How the episode stands.
 * @param {string} tone The theme's class for its colour.
 */
export function showBadge(text, tone) {
  const badge = element("outcome");
  setText(badge, text);
  badge.className = `badge ${tone}`;
  badge.hidden = false;
}

/**
 * @param {string} text What is wrong, and what to do. An empty text removes the notice.
 * @param {{tone?: string, offersReload?: boolean}} options
 */
export function showTrouble(text, { tone = "bad", offersReload = false } = {}) {
  element("trouble").hidden = !text;
  element("trouble").className = `notice ${tone}`;
  element("trouble-text").textContent = text;
  element("reload").hidden = !offersReload;
  element("reload").onclick = () => location.reload();
  if (text) element("loading").hidden = true;
}

/** Put the player in the place of "Loading". */
export function showPlayer() {
  element("loading").hidden = true;
  reveal("player", "help");
}

/** @param {Robot[]} robots */
export function showRobots(robots) {
  const entries = robots.flatMap(({ name, role, instruction, driver }) => {
    const job = make("span", { className: "muted" }, [role, driver].filter(Boolean).join(" · "));
    return [make("dt", {}, make("strong", {}, name), " ", job), make("dd", {}, instruction)];
  });
  element("robots").replaceChildren(...entries);
}

/** The list of milestones, with a tick at each that is reached by now. */
export class Milestones {
  #rows;

  /**
   * @param {Milestone[]} milestones
   * @param {boolean} isOver Whether those without a time will never be reached.
   */
  constructor(milestones, isOver) {
    const missed = isOver ? "not reached" : "";
    this.#rows = milestones.map(({ text, atS }) => {
      const tick = make("span", { className: "tick" });
      const time = atS === null ? missed : `${atS.toFixed(1)} s`;
      const name = make("span", { className: "text" }, text);
      const row = make("li", {}, tick, name, make("span", { className: "muted number" }, time));
      return { row, tick, atS };
    });
    const rows = this.#rows.map(({ row }) => row);
    if (rows.length === 0) rows.push(make("li", {}, "None was recorded."));
    element("milestones").replaceChildren(...rows);
  }

  /** @param {number} timeS */
  setTime(timeS) {
    for (const { row, tick, atS } of this.#rows) {
      const isReached = atS !== null && atS <= timeS;
      row.classList.toggle("reached", isReached);
      setText(tick, isReached ? "✓" : "");
    }
  }
}
