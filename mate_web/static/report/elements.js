// Small elements that several parts of the report share.

import { make } from "../shared/dom.js";
import { addressOf } from "./address.js";

/**
 * @param {string} text A number, with its unit if it has one.
 * @returns {HTMLElement} No line ends within it.
 */
export function figure(text) {
  return make("span", { className: "number" }, text);
}

/**
 * @param {unknown} value From an episode's file.
 * @returns {string}
 */
export function valueText(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * @param {Partial<import("./address.js").View>} view
 * @param {...(Node | string)} children
 * @returns {HTMLElement} A link to that view of the report.
 */
export function link(view, ...children) {
  return make("a", { href: addressOf(view) }, ...children);
}

/**
 * @param {string} summary
 * @param {boolean} open
 * @param {...(Node | string)} children
 * @returns {HTMLElement} A part that the reader can open and close.
 */
export function disclosure(summary, open, ...children) {
  return make("details", { open }, make("summary", {}, summary), ...children);
}
