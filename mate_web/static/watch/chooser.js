// The dialog in which one of a store's episodes is chosen.

import { element, make } from "../shared/dom.js";
import { countOf, countText, folded } from "../shared/text.js";
import { toneOf } from "./panels.js";

const ROWS_AT_ONCE = 100;

/** Lists the episodes that have all the words of the search. */
export class Chooser {
  /** The id of the episode that is shown, or on its way. */
  currentId = "";
  #episodes = [];
  #matches = [];
  #onChoose;

  /** @param {(id: string) => void} onChoose */
  constructor(onChoose) {
    this.#onChoose = onChoose;
    element("search").oninput = () => this.#search();
    element("more").onclick = () => this.#addRows()[0].focus();
    element("chooser").onkeydown = (event) => this.#onKey(event);
    // The focus would return to the button that opened it, and Space would open it again.
    element("chooser").onclose = () => document.activeElement.blur();
  }

  /** @param {[string, string, number, import("./panels.js").Outcome][]} listing */
  setListing(listing) {
    this.#episodes = listing.map(([id, origin, durationS, outcome]) => {
      const words = folded(`${id} ${origin} ${outcome.text}`);
      return { id, origin, durationS, outcome, words };
    });
    this.#search();
  }

  /** Open the dialog. */
  open() {
    this.#search();
    element("chooser").showModal();
    element("search").focus();
    element("search").select();
  }

  /**
   * @param {number} sign 1 for the next episode that matches the search, and -1 for the previous.
   * @returns {string | undefined} Its id, if there is one.
   */
  neighbour(sign) {
    const matches = new Set(this.#matches);
    const here = this.#episodes.findIndex(({ id }) => id === this.currentId);
    const isBeyond = (episode, index) => sign * (index - here) > 0 && matches.has(episode);
    return (sign > 0 ? this.#episodes.find(isBeyond) : this.#episodes.findLast(isBeyond))?.id;
  }

  #search() {
    const wanted = folded(element("search").value).split(" ");
    const isMatch = ({ words }) => wanted.every((word) => words.includes(word));
    this.#matches = this.#episodes.filter(isMatch);
    const all = countOf(this.#episodes.length, "episode");
    const isAll = this.#matches.length === this.#episodes.length;
    const some = `${countText(this.#matches.length)} of ${all}`;
    element("found").textContent = isAll ? all : some;
    element("episodes").replaceChildren();
    element("listing").scrollTop = 0;
    this.#addRows();
  }

  #addRows() {
    const begin = element("episodes").childElementCount;
    const end = begin + ROWS_AT_ONCE;
    const rows = this.#matches.slice(begin, end).map((episode) => this.#row(episode));
    element("episodes").append(...rows);
    element("more").hidden = end >= this.#matches.length;
    return rows;
  }

  #row({ id, origin, durationS, outcome }) {
    const onclick = () => {
      element("chooser").close();
      this.#onChoose(id);
    };
    return make(
      "button",
      { type: "button", onclick, ariaCurrent: id === this.currentId },
      make("span", { className: "text" }, id),
      make("span", { className: toneOf(outcome) }, outcome.text),
      make("span", { className: "muted" }, origin),
      make("span", { className: "muted number" }, `${durationS.toFixed(1)} s`),
    );
  }

  #onKey(event) {
    const stops = [element("search"), ...element("episodes").children];
    const here = stops.indexOf(event.target);
    if (event.key === "ArrowDown") stops[here + 1]?.focus();
    else if (event.key === "ArrowUp") stops[here - 1]?.focus();
    else if (event.key === "Enter" && here === 0) stops[1]?.click();
    else if (event.key === "Escape")
      element("chooser").close(); // and keep the search
    else return;
    event.preventDefault();
  }
}
