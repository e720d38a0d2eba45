// How a variant differs from its source, and the checks that it passed.

import { make } from "../shared/dom.js";
import { countOf } from "../shared/text.js";
import { disclosure, figure, valueText } from "./elements.js";

const TICK_S = 0.02;

function rounded(value) {
  return String(Number(value.toPrecision(3)));
}

// Each of these gives a check's value or limit as text.
const millimetres = (metres) => `${rounded(1000 * metres)} mm`;
const centimetres = (metres) => `${rounded(100 * metres)} cm`;
const newtons = (force) => `${rounded(force)} N`;
const ratio = (factor) => `${rounded(factor)} ×`;
const yesOrNo = (value) => (value >= 1 ? "yes" : "no");

/** What each check of `mate_data.augment` measures, and its unit. */
const CHECKS = new Map([
  ["geometry.start_overlap_m", ["Deepest overlap at the start", millimetres]],
  ["geometry.outside_start_range", ["Start outside the task's ranges, in m or rad", rounded]],
  ["geometry.shift_m", ["Largest move of an object or goal", centimetres]],
  ["geometry.task_success", ["Succeeds by the task's rules", yesOrNo]],
  ["smoothness.arm_step", ["Largest step of an arm, relative to the source", ratio]],
  ["smoothness.arm_jerk", ["Jerk of the arms, relative to the source", ratio]],
  ["contact.penetration_m", ["Deepest contact, except with the floor", millimetres]],
  ["contact.force_n", ["Largest contact force, except with the floor", newtons]],
  ["contact.sequence_changes", ["Grasps and contacts that differ from the source", rounded]],
  ["stability.disturbed_success", ["Succeeds again from a disturbed start", yesOrNo]],
  ["stability.replay_drift", ["Drift when simulated again, in m or rad", rounded]],
]);

/** The record comes from a file, so its own verdict counts only if its numbers agree. */
function passed(record) {
  const { value, limit, bound } = record ?? {};
  if (!Number.isFinite(value) || !Number.isFinite(limit)) return false;
  return record.passed === true && (bound === "min" ? value >= limit : value <= limit);
}

function checksOf({ provenance: { validation } }) {
  return validation instanceof Object ? Object.entries(validation) : [];
}

/**
 * @param {import("./catalogue.js").Episode} episode
 * @returns {number} How many of its checks it did not pass.
 */
export function failedChecks(episode) {
  return checksOf(episode).filter(([, record]) => !passed(record)).length;
}

function checkRow([name, record]) {
  const [label, withUnit] = CHECKS.get(name) ?? [name, rounded];
  const cell = (number, prefix = "") => {
    if (!Number.isFinite(number)) return make("td", {}, valueText(number ?? "–"));
    return make("td", { className: "number" }, prefix + withUnit(number));
  };
  const sign = record?.bound === "min" ? "≥ " : "≤ ";
  const verdict = passed(record)
    ? make("td", { className: "good", ariaLabel: "passed" }, "✓")
    : make("td", { className: "bad" }, "failed");
  return make(
    "tr",
    {},
    make("th", { scope: "row", title: name }, label),
    cell(record?.value),
    cell(record?.limit, withUnit === yesOrNo ? "" : sign),
    verdict,
  );
}

function checksTable(checks) {
  const headings = [
    make("th", { scope: "col" }, "Check"),
    make("th", { scope: "col", className: "number" }, "Value"),
    make("th", { scope: "col", className: "number" }, "Limit"),
    make("th", { scope: "col", ariaLabel: "Result" }),
  ];
  return make(
    "table",
    { className: "checks" },
    make("tr", {}, ...headings),
    ...checks.map(checkRow),
  );
}

function areNumbers(values, length) {
  return Array.isArray(values) && values.length === length && values.every(Number.isFinite);
}

function shiftWords({ thing, from, to }) {
  const distanceM = Math.hypot(to[0] - from[0], to[1] - from[1]);
  const turnRad = Math.atan2(Math.sin(to[2] - from[2]), Math.cos(to[2] - from[2]));
  const turnDeg = Math.round(Math.abs((180 * turnRad) / Math.PI));
  const turn = turnDeg > 0 ? [", turned by ", figure(`${turnDeg}°`)] : [];
  return [
    `${valueText(thing)} starts `,
    figure(`${(100 * distanceM).toFixed(1)} cm`),
    " away",
    ...turn,
  ];
}

function timingWords({ thing, pace, waits }) {
  const pauses = waits.flatMap(([tick, waitS]) => [
    "; waits ",
    figure(`${waitS.toFixed(1)} s`),
    " at the source's ",
    figure(`${(tick * TICK_S).toFixed(1)} s`),
  ]);
  return [`${valueText(thing)} moves at `, figure(ratio(pace)), " the source's pace", ...pauses];
}

function changeWords(change) {
  const { kind, from, to, pace, waits } = change ?? {};
  if (kind === "geometric" && areNumbers(from, 3) && areNumbers(to, 3)) return shiftWords(change);
  const hasWaits = Array.isArray(waits) && waits.every((wait) => areNumbers(wait, 2));
  if (kind === "timing" && Number.isFinite(pace) && hasWaits) return timingWords(change);
  return [valueText(change)];
}

/**
 * @param {import("./catalogue.js").Episode} episode A variant.
 * @param {boolean} open Whether they are shown at once. They always are if a check failed.
 * @returns {HTMLElement} Its checks and its changes.
 */
export function checksAndChanges(episode, open) {
  const { transforms } = episode.provenance;
  const checks = checksOf(episode);
  const failed = failedChecks(episode);
  const changes = (Array.isArray(transforms) ? transforms : []).map((change) =>
    make("li", {}, ...changeWords(change)),
  );
  const content = make("div", { className: "columns" });
  if (checks.length > 0) content.append(checksTable(checks));
  if (changes.length > 0) {
    const heading = make("p", { className: "muted" }, "Changes from the source");
    content.append(make("div", { className: "changes" }, heading, make("ul", {}, ...changes)));
  }

  let verdict = `${checks.length - failed} of ${countOf(checks.length, "check")} passed`;
  if (checks.length === 0) verdict = "No checks are recorded";
  const details = disclosure(
    `${verdict}; ${countOf(changes.length, "change")}`,
    open || failed > 0,
    content,
  );
  details.className = "verdict";
  details.firstChild.classList.toggle("bad", failed > 0 || checks.length === 0);
  return details;
}
