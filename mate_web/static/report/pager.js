// Turns the pages of the list. Its controls are never replaced or disabled, so they keep the focus.

import { make } from "../shared/dom.js";
import { countText } from "../shared/text.js";
import { PAGE_SIZE, pageCount } from "./catalogue.js";

/** One of the two pagers, in its `element`. */
export class Pager {
  #previous = make("button", { type: "button", name: "previous" }, "Previous");
  #next = make("button", { type: "button", name: "next" }, "Next");
  #select = make("select", { name: "page", ariaLabel: "Page", autocomplete: "off" });
  #position = make("span", { className: "position" });

  /**
   * @param {HTMLElement} element
   * @param {(page: number, control: string) => void} onTurn Also gets the name of the control.
   * @param {{announces?: boolean}} options Whether a screen reader says each new position.
   */
  constructor(element, onTurn, { announces = false } = {}) {
    this.element = element;
    const turnBy = (button, pages) => {
      if (button.ariaDisabled !== "true") onTurn(Number(this.#select.value) + pages, button.name);
    };
    this.#previous.onclick = () => turnBy(this.#previous, -1);
    this.#next.onclick = () => turnBy(this.#next, 1);
    this.#select.onchange = () => onTurn(Number(this.#select.value), this.#select.name);
    if (announces) this.#position.role = "status";
    element.append(this.#position, this.#previous, this.#select, this.#next);
  }

  /**
   * @param {import("./catalogue.js").Episode[]} found
   * @param {number} page
   */
  show(found, page) {
    const pages = pageCount(found);
    if (this.#select.length !== pages) {
      const option = (_, index) => new Option(`Page ${index + 1} of ${pages}`, index + 1);
      this.#select.replaceChildren(...Array.from({ length: pages }, option));
    }
    this.#select.value = page;
    this.#previous.ariaDisabled = page === 1;
    this.#next.ariaDisabled = page === pages;

    const first = countText((page - 1) * PAGE_SIZE + 1);
    const last = countText(Math.min(page * PAGE_SIZE, found.length));
    const range = `${first} to ${last} of ${countText(found.length)}`;
    this.#position.textContent = found.length > 0 ? range : "No episodes";
  }

  /** @param {string} control The name of the control that gets the focus. */
  focus(control) {
    this.element.querySelector(`[name="${control}"]`).focus({ preventScroll: true });
  }
}
