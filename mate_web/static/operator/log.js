// The lines that say what has happened. They stay for as long as the page does.

import { make } from "../shared/dom.js";

const MAX_LINES = 1000;
const AT_END_PX = 30;
const CLASS_BY_KIND = { kept: "good", discarded: "warning", stopped: "warning", fault: "bad" };

/** Shows the server's log, and between its lines those of this page. */
export class Log {
  #list;
  #newestNumber = 0;
  /** Unless the operator has scrolled back, the newest line stays in view. */
  #follows = true;

  /** @param {HTMLElement} list */
  constructor(list) {
    this.#list = list;
    const leftEnd = () => {
      this.#follows = list.scrollHeight - list.scrollTop - list.clientHeight < AT_END_PX;
    };
    for (const type of ["wheel", "keyup", "pointerup", "touchend"]) {
      list.addEventListener(type, () => requestAnimationFrame(leftEnd), { passive: true });
    }
    new ResizeObserver(() => this.#scroll()).observe(list);
  }

  /** Another server has answered. It numbers its lines from the start. */
  restart() {
    this.#newestNumber = 0;
  }

  /** @param {object[]} entries Of a `log` message. A new connection gets the old ones again. */
  addEntries(entries) {
    for (const { number, time_s: timeS, kind, text } of entries) {
      if (number <= this.#newestNumber) continue;
      this.#newestNumber = number;
      this.#append(kind, text, new Date(1000 * timeS));
    }
    this.#scroll();
  }

  /**
   * Add a line about something that only this page knows.
   * @param {string} kind As in the server's entries.
   * @param {string} text
   */
  add(kind, text) {
    this.#append(kind, text, new Date());
    this.#scroll();
  }

  #append(kind, text, date) {
    const time = make("time", { dateTime: date.toISOString() }, date.toTimeString().slice(0, 8));
    const words = make("span", { className: CLASS_BY_KIND[kind] ?? "" }, text);
    this.#list.append(make("li", {}, time, words));
    if (this.#list.children.length > MAX_LINES) this.#list.firstChild.remove();
  }

  #scroll() {
    const isRead = this.#list.matches(":hover, :focus");
    if (this.#follows || !isRead) this.#list.scrollTop = this.#list.scrollHeight;
  }
}
