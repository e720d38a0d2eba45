// What happened in an episode: lanes of spans, and numbered marks, on one time axis.
// It is made of HTML elements, so its text keeps its size on a phone. It needs `timeline.css`.

import { make } from "./dom.js";

/**
 * @typedef {{kind: "walk" | "hold" | "contact" | "lost", what: string, beginS: number,
 *   endS: number}} Span
 * @typedef {{name: string, role: string, spans: Span[]}} Lane A robot or a prop.
 * @typedef {{text: string, atS: number}} Mark A milestone.
 * @typedef {{durationS: number, lanes: Lane[], marks: Mark[]}} TimelineData
 *   `mate_data.episode.timeline.timeline_of` makes it.
 */

const VERBS = { walk: "walks", hold: "holds", contact: "touches", lost: "has lost" };
const MOST_AXIS_STEPS = 7; // their labels fit on a phone
const MARK_WIDTH = 0.06; // as a share of the axis, on a phone

/**
 * @param {number} range The length of an axis.
 * @param {number} mostSteps
 * @returns {number} The smallest of 1, 2 or 5 times a power of ten that gives no more steps.
 */
export function roundStep(range, mostSteps) {
  const least = range / mostSteps;
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

function spanText(lane, { kind, what, beginS, endS }) {
  const action = [lane.name, VERBS[kind], what].filter(Boolean).join(" ");
  return `${action}, ${beginS.toFixed(1)} to ${endS.toFixed(1)} s`;
}

/**
 * @param {TimelineData} data
 * @returns {{atS: number, text: string}[]} A line for each span and mark, in the order of time,
 *   such as "robot_0 holds door, 5.5 to 18.7 s".
 */
export function timelineLines({ lanes, marks }) {
  const ofSpans = lanes.flatMap((lane) =>
    lane.spans.map((span) => ({ atS: span.beginS, text: spanText(lane, span) })),
  );
  const ofMarks = marks.map(({ text, atS }, index) => ({
    atS,
    text: `Milestone ${index + 1}: ${text}, at ${atS.toFixed(1)} s`,
  }));
  return [...ofSpans, ...ofMarks].sort((first, second) => first.atS - second.atS);
}

/**
 * @param {TimelineData} data
 * @returns {HTMLElement} The `timelineLines` as a list.
 */
export function timelineText(data) {
  const items = timelineLines(data).map(({ text }) => {
    const cut = text.lastIndexOf(", ") + 2; // the times follow, and no line may end among them
    return make(
      "li",
      {},
      text.slice(0, cut),
      make("span", { className: "number" }, text.slice(cut)),
    );
  });
  if (items.length === 0) items.push(make("li", {}, "No events were recorded."));
  return make("ul", { className: "timeline-text" }, ...items);
}

/** Put groups of intervals into few rows. A group stays in one row, and none overlaps another. */
function packRows(groups) {
  const overlap = (first, second) => first.beginS < second.endS && second.beginS < first.endS;
  const rows = [];
  for (const group of groups) {
    const fits = (row) => !row.some((placed) => group.some((own) => overlap(placed, own)));
    const row = rows.find(fits);
    if (row) row.push(...group);
    else rows.push([...group]);
  }
  return rows;
}

/** A timeline, as its `element`. The axis begins `--timeline-names` from the element's left. */
export class Timeline {
  #durationS;

  /**
   * @param {TimelineData} data
   * @param {{onSeek?: (timeS: number) => void}} options `onSeek` gets the time of a click.
   */
  constructor(data, { onSeek } = {}) {
    this.#durationS = data.durationS || 1;
    const lanes = data.lanes.filter((lane) => lane.spans.length > 0 || lane.role);
    const chart = make(
      "div",
      { className: "timeline-chart", role: "img", ariaLabel: "Timeline" },
      ...lanes.map((lane) => this.#spanLane(lane)),
      ...(data.marks.length > 0 ? [this.#markLane(data.marks)] : []),
      this.#axis(),
    );
    const key = make("ul", { className: "timeline-key" }, ...this.#key(data, onSeek));
    this.element = make("div", { className: "timeline" }, chart, key);
    this.element.style.setProperty("--timeline-step", this.#percent(this.#stepS));
    if (onSeek) this.#seekOnClick(chart, onSeek);
  }

  /** @param {number} timeS Where the cursor is. There is none before the first call. */
  setCursor(timeS) {
    this.element.classList.add("with-cursor");
    this.element.style.setProperty("--timeline-cursor", this.#percent(timeS));
  }

  get #stepS() {
    return roundStep(this.#durationS, MOST_AXIS_STEPS);
  }

  #percent(timeS) {
    return `${100 * Math.min(timeS / this.#durationS, 1)}%`;
  }

  #placed(element, timeS) {
    element.style.left = this.#percent(timeS);
    return element;
  }

  #lane(name, role, rows) {
    const label = make("div", { className: "timeline-name" }, name);
    if (role) label.append(" ", make("span", { className: "muted" }, role));
    const lines = rows.map((row) => make("div", { className: "timeline-row" }, ...row));
    const track = make("div", { className: "timeline-track" }, ...lines);
    return make("div", { className: "timeline-lane" }, label, track);
  }

  #spanLane(lane) {
    const groups = Map.groupBy(lane.spans, ({ kind, what }) => `${kind} ${what}`);
    const bar = (span) => {
      const verb = make("span", { className: span.what ? "verb" : "" }, `${VERBS[span.kind]} `);
      const label = make("div", {}, verb, span.what);
      const properties = { className: `timeline-span ${span.kind}`, title: spanText(lane, span) };
      const element = make("div", properties, label);
      element.style.width = this.#percent(span.endS - span.beginS);
      return this.#placed(element, span.beginS);
    };
    const rows = packRows(groups.values()).map((row) => row.map(bar));
    return this.#lane(lane.name, lane.role, rows);
  }

  #markLane(marks) {
    const groups = marks.map(({ text, atS }, index) => [
      { text, number: index + 1, beginS: atS, endS: atS + MARK_WIDTH * this.#durationS },
    ]);
    const pin = ({ text, number, beginS }) => {
      const title = `${text}, at ${beginS.toFixed(1)} s`;
      return this.#placed(make("span", { className: "timeline-mark", title }, number), beginS);
    };
    const rows = packRows(groups).map((row) => row.map(pin));
    return this.#lane("milestones", "", rows);
  }

  #axis() {
    const axis = make("div", { className: "timeline-axis" });
    for (let step = 0; step * this.#stepS <= this.#durationS; step++) {
      const timeS = Number((step * this.#stepS).toPrecision(6));
      axis.append(this.#placed(make("span", {}, `${timeS} s`), timeS));
    }
    return axis;
  }

  /** What the numbers and the colours mean. */
  #key({ lanes, marks }, onSeek) {
    const ofMarks = marks.map(({ text, atS }, index) => {
      const pin = make("span", { className: "timeline-mark" }, index + 1);
      const time = make("span", { className: "muted number" }, `${atS.toFixed(1)} s`);
      const content = [pin, " ", text, " ", time];
      if (!onSeek) return make("li", {}, ...content);
      const button = make("button", { type: "button", onclick: () => onSeek(atS) }, ...content);
      return make("li", {}, button);
    });
    const kinds = new Set(lanes.flatMap((lane) => lane.spans.map((span) => span.kind)));
    const ofKinds = Object.entries(VERBS)
      .filter(([kind]) => kinds.has(kind))
      .map(([kind, verb]) => make("li", { className: `timeline-swatch ${kind}` }, verb));
    return [...ofKinds, ...ofMarks];
  }

  #seekOnClick(chart, onSeek) {
    chart.classList.add("seeks");
    chart.onclick = ({ clientX }) => {
      const { left, width } = chart.querySelector(".timeline-axis").getBoundingClientRect();
      const share = Math.min(Math.max((clientX - left) / width, 0), 1);
      onSeek(share * this.#durationS);
    };
  }
}
