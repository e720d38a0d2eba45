// The form above the list.

import { make } from "../shared/dom.js";
import { FILTERS, WHOLE_LIST } from "./address.js";
import { link } from "./elements.js";

const LABELS = { task: "Task", origin: "Origin", outcome: "Outcome", operator: "Operator" };

/** Shows a view's filters and search, and tells what the reader changes. */
export class Filters {
  #selects = new Map();
  #search = make("input", { type: "search", name: "search", placeholder: "id, task or operator" });
  #note = make("p", { id: "filter-note" });

  /**
   * @param {HTMLFormElement} form
   * @param {import("./catalogue.js").Catalogue} catalogue
   * @param {(key: string, value: string) => void} onChange
   */
  constructor(form, catalogue, onChange) {
    for (const name of FILTERS) {
      const choices = [{ name: "", label: "all" }, ...catalogue.choices(name)];
      const options = choices.map((choice) => new Option(choice.label, choice.name));
      const select = make("select", { name }, ...options);
      select.onchange = () => onChange(name, select.value);
      this.#selects.set(name, select);
      form.append(make("label", {}, LABELS[name], select));
    }
    this.#search.oninput = () => onChange("search", this.#search.value);
    form.append(make("label", { className: "search" }, "Search", this.#search), this.#note);
    form.onsubmit = (event) => event.preventDefault();
  }

  /** @param {import("./address.js").View} view */
  show(view) {
    for (const [name, select] of this.#selects) select.value = view[name];
    // To write the same text again would end a character that is being composed.
    if (this.#search.value !== view.search) this.#search.value = view.search;

    this.#note.replaceChildren();
    if (view.source) this.#note.append(`Only the variants of ${view.source} are listed. `);
    const isFiltered = [...FILTERS, "source", "search"].some((key) => view[key]);
    if (isFiltered) this.#note.append(link(WHOLE_LIST, "Clear the filters"));
    this.#note.hidden = !isFiltered;
  }
}
