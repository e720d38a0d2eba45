// The session's status on the page: the headline, the buttons, and the panel beside the scene.

import { element, make } from "../shared/dom.js";

const TAPPED_BUTTONS = ["a", "b"];
const HELD_BUTTONS = ["discard", "restore"];
const MILESTONES_SHOWN = 6; // or a long list would push the seats off the page
const ALARM = /^[A-Z ]+$/; // the server writes what needs attention in capitals
/** What each element was last filled from. Statuses come often, and change little. */
const shown = new WeakMap();

/**
 * Replace an element's children, unless they would be the same as before.
 * @param {string} id
 * @param {*} content Anything that JSON can hold.
 * @param {(content: *) => (Node | string)[]} build Makes the children. By default, one text.
 */
export function fill(id, content, build = (text) => (text ? [text] : [])) {
  const target = element(id);
  const key = JSON.stringify(content);
  if (shown.get(target) === key) return;
  shown.set(target, key);
  target.replaceChildren(...build(content));
}

/**
 * @param {string} id A button's.
 * @param {string} label
 * @param {string} key What else presses it.
 */
export function labelButton(id, label, key) {
  fill(id, [label, key], () => [label, " ", make("kbd", {}, key)]);
}

/** @returns {string} The text, with a capital first letter. */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

function milestoneItems({ names, reached }) {
  const first = Math.max(0, Math.min(reached - 1, names.length - MILESTONES_SHOWN));
  const items = names.map((name, index) => {
    const isReached = index < reached;
    const tick = make("span", { className: "tick" }, isReached ? "✓" : "");
    const item = make("li", {}, tick, capitalised(name));
    item.classList.toggle("reached", isReached);
    item.classList.toggle("next", index === reached);
    return item;
  });
  return items.slice(first, first + MILESTONES_SHOWN);
}

function noteElement(note) {
  let className = "muted";
  if (ALARM.test(note)) className = "bad";
  if (note === "ready") className = "good";
  return make("span", { className }, note);
}

function seatItem({ label, role, operator, notes }) {
  const parts = notes.map(noteElement);
  if (operator) parts.unshift(make("bdi", {}, operator));
  const separated = parts.flatMap((part) => [", ", part]).slice(1);
  const job = make("span", { className: "muted" }, ` ${role} · `);
  return make("li", {}, make("strong", {}, label), job, ...separated);
}

function showSeats({ seats, words }, ownSeat) {
  const rows = Object.entries(seats).map(([agent, { operator, notes }]) => {
    const label = agent === ownSeat ? "You" : agent;
    return { label, role: words.roles[agent], operator, notes };
  });
  fill("seats", rows, () => rows.map(seatItem));
}

function showInstructions({ roles, instructions }, seat) {
  const ofRole = (agent) => `${capitalised(roles[agent])}: ${instructions[agent]}`;
  const texts = seat ? [instructions[seat]] : [...new Set(Object.keys(roles).map(ofRole))];
  fill("instructions", texts, () => texts.map((text) => make("p", {}, text)));
}

/**
 * @param {object} status A `status` message.
 * @param {string | null} seat This page's.
 * @param {string[]} hints What the operator should know now.
 */
export function showStatus(status, seat, hints) {
  const { words, reached } = status;
  const notice = (hint) => make("p", { className: "notice warning" }, hint);
  document.body.dataset.phase = status.phase;
  fill("headline", words.headline);
  element("stage").dataset.headline = words.headline;
  element("robots").hidden = false;
  fill("trouble", "");
  fill("hints", hints, () => hints.map(notice));
  showInstructions(words, seat);
  fill("milestones", { names: words.milestones, reached }, milestoneItems);
  showSeats(status, seat);
  fill("counts", words.counts);
}

/** @param {string} actionMode The page then names the controls of this mode, and no others. */
export function showControlsOf(actionMode) {
  for (const each of document.querySelectorAll("[data-mode]")) {
    each.hidden = each.dataset.mode !== actionMode;
  }
}

/** @param {import("./trouble.js").Trouble} trouble It replaces all that may be out of date. */
export function showTrouble({ headline, text, tone }) {
  document.body.dataset.phase = "lost";
  fill("headline", headline);
  fill("trouble", text);
  element("trouble").className = `notice ${tone}`;
  for (const id of ["hints", "seats", "counts", "voice"]) fill(id, "");
  element("robots").hidden = true;
}

/**
 * @param {Record<string, string>} labels What each of the protocol's buttons does.
 * @param {string[]} waiting Those that do not count yet.
 * @param {Record<string, string>} keyNames The key of each.
 */
export function showButtons(labels, waiting, keyNames) {
  for (const id of [...TAPPED_BUTTONS, ...HELD_BUTTONS]) {
    const button = element(id);
    button.hidden = !(id in labels);
    if (button.hidden) continue;
    const label = HELD_BUTTONS.includes(id) ? `Hold to ${labels[id]}` : capitalised(labels[id]);
    labelButton(id, label, keyNames[id].replace(/^Hold /, ""));
    button.ariaDisabled = String(waiting.includes(id));
  }
}
