// All that a reader has chosen is in the address, after the "#", and the page follows from that.

import { pageCount } from "./catalogue.js";

/**
 * @typedef {object} View An empty text means that nothing is chosen.
 * @property {string} task
 * @property {string} origin
 * @property {string} outcome
 * @property {string} operator
 * @property {string} source Only the variants of the episode with this id are listed.
 * @property {string} search
 * @property {number} page From 1.
 * @property {string} episode This one is shown by itself. The rest is the list to return to.
 */

export const FILTERS = ["task", "origin", "outcome", "operator"];

/** @type {View} */
export const WHOLE_LIST = Object.freeze({
  task: "",
  origin: "",
  outcome: "",
  operator: "",
  source: "",
  search: "",
  page: 1,
  episode: "",
});

/**
 * @param {Partial<View>} view
 * @returns {string} Such as "#outcome=failure&page=2".
 */
export function addressOf(view) {
  const chosen = Object.entries({ ...WHOLE_LIST, ...view }).filter(
    ([key, value]) => value !== WHOLE_LIST[key],
  );
  return `#${new URLSearchParams(chosen)}`;
}

/** The value as the view holds it, or undefined if the report has no such thing. */
function knownValue(key, text, catalogue) {
  if (FILTERS.includes(key)) return catalogue.choiceNamed(key, text);
  if (key === "episode") return catalogue.episode(text)?.id;
  if (key === "source") {
    const isKnown = catalogue.episode(text) || catalogue.variantsOf(text).length > 0;
    return isKnown ? text : undefined;
  }
  if (key === "page") return /^[1-9]\d*$/.test(text) ? Number(text) : undefined;
  return text;
}

/**
 * @param {string} hash The address from its "#" on.
 * @param {import("./catalogue.js").Catalogue} catalogue
 * @returns {{view: View, problems: string[]}} The view, and a sentence for each part left out.
 */
export function readAddress(hash, catalogue) {
  const view = { ...WHOLE_LIST };
  const problems = [];
  const seen = new Set();
  for (const [key, text] of new URLSearchParams(hash.slice(1))) {
    if (!Object.hasOwn(WHOLE_LIST, key)) {
      const keys = Object.keys(WHOLE_LIST).join(", ");
      problems.push(`The address has “${key}”, which is none of these: ${keys}.`);
    } else if (seen.has(key)) {
      problems.push(`The address has “${key}” more than once. Only the first counts.`);
    } else if (text) {
      seen.add(key);
      const value = knownValue(key, text, catalogue);
      if (value) view[key] = value;
      else problems.push(`This report has no ${key} “${text}”. The list is shown without it.`);
    }
  }
  const lastPage = pageCount(catalogue.find(view));
  if (view.page > lastPage) {
    problems.push(`This list has no page ${view.page}. Its last page is shown.`);
    view.page = lastPage;
  }
  return { view, problems };
}
