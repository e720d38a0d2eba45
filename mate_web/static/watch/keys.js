// The keyboard, and the table that explains it.

import { element, make } from "../shared/dom.js";

/**
 * @typedef {object} Binding One line of the table.
 * @property {string[]} labels Its keys, as the table names them.
 * @property {string} text What they do.
 * @property {Record<string, (event: KeyboardEvent) => void>} [actions] By `event.key`, in lower case.
 * @property {boolean} [repeats] Whether a key that is held down acts again and again.
 */

function isOurs(event) {
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  if (isShortcut && !event.getModifierState("AltGraph")) return false;
  if (document.querySelector("dialog[open]")) return false;
  // Space presses the button that Tab has led to.
  return !(event.key === " " && event.target.matches("button"));
}

function tableRow({ labels, text }) {
  const keys = labels.flatMap((label) => [make("kbd", {}, label), " "]);
  return make("tr", {}, make("td", {}, ...keys), make("td", {}, text));
}

/** @param {Binding[]} own All the page's keys but the one that lists them. */
export function bindKeys(own) {
  const showKeys = () => element("keys").showModal();
  const bindings = [...own, { labels: ["?"], text: "This list", actions: { "?": showKeys } }];
  element("help").onclick = showKeys;
  element("bindings").replaceChildren(...bindings.map(tableRow));

  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const binding = bindings.find(({ actions = {} }) => Object.hasOwn(actions, key));
    if (!binding || !isOurs(event)) return;
    event.preventDefault();
    if (binding.repeats || !event.repeat) binding.actions[key](event);
  });
  // A button that the mouse has pressed must not keep Space for itself.
  const letGo = (event) => {
    if (event.detail > 0) event.target.closest("button")?.blur();
  };
  addEventListener("click", letGo, { capture: true });
}
