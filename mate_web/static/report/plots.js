// Where a task's things start, and how long its episodes are.
// All text is HTML, placed in percent, so that it keeps its size on a phone.

import { make } from "../shared/dom.js";
import { countOf, countText } from "../shared/text.js";
import { roundStep } from "../shared/timeline.js";
import { isVariant } from "./catalogue.js";
import { figure } from "./elements.js";

// The plot of starts, in the pixels that it has on a phone.
const WIDTH = 320;
const HEIGHT = 200;
const MARGIN = 32;
const LABEL_HEIGHT = 14;
const CHARACTER_WIDTH = 6.5;
const LEAST_EXTENT_M = 0.2;
const MOST_BINS = 20;
const MOST_AXIS_STEPS = 6;

function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function extent(values) {
  const low = values.reduce((first, second) => Math.min(first, second));
  const high = values.reduce((first, second) => Math.max(first, second));
  return { low, high, middle: (low + high) / 2, size: high - low };
}

function styled(element, style) {
  Object.assign(element.style, style);
  return element;
}

function percent(part, whole) {
  return `${(100 * part) / whole}%`;
}

function kindOf(episode) {
  return isVariant(episode) ? "variant" : "source";
}

function captioned(caption, ...content) {
  return make("figure", {}, make("figcaption", { className: "muted" }, ...caption), ...content);
}

/** Each name goes above its dots, or else to the nearest place that no other name has. */
function labels(dots) {
  const placed = [];
  for (const [name, own] of Map.groupBy(dots, (dot) => dot.name)) {
    const width = Math.min(CHARACTER_WIDTH * name.length, WIDTH / 2);
    const middle = extent(own.map((dot) => dot.x)).middle;
    const x = Math.min(Math.max(middle, width / 2), WIDTH - width / 2);
    const { low, high } = extent(own.map((dot) => dot.y));
    const places = [0.7, 1.7, 2.7]
      .flatMap((lines) => [low - lines * LABEL_HEIGHT, high + lines * LABEL_HEIGHT])
      .filter((y) => y > LABEL_HEIGHT / 2 && y < HEIGHT - LABEL_HEIGHT / 2);
    const covers = (other, y) =>
      Math.abs(other.x - x) < (other.width + width) / 2 && Math.abs(other.y - y) < LABEL_HEIGHT;
    const y = places.find((y) => !placed.some((other) => covers(other, y))) ?? places[0];
    placed.push({ name, x, y, width });
  }
  return placed.map(({ name, x, y }) => {
    const label = make("span", { className: "label" }, name);
    return styled(label, { left: percent(x, WIDTH), top: percent(y, HEIGHT) });
  });
}

function startsPlot(episodes) {
  const starts = episodes.flatMap((episode) =>
    Object.entries(episode.starts).map(([name, [x, y]]) => ({ name, x, y, kind: kindOf(episode) })),
  );
  if (starts.length === 0) return captioned(["These episodes have no start positions."]);
  const xs = extent(starts.map((start) => start.x));
  const ys = extent(starts.map((start) => start.y));
  const pixelsPerM = Math.min(
    (WIDTH - 2 * MARGIN) / Math.max(xs.size, LEAST_EXTENT_M),
    (HEIGHT - 2 * MARGIN) / Math.max(ys.size, LEAST_EXTENT_M),
  );
  const dots = starts.map((start) => ({
    ...start,
    x: WIDTH / 2 + (start.x - xs.middle) * pixelsPerM,
    y: HEIGHT / 2 - (start.y - ys.middle) * pixelsPerM,
  }));
  const paths = ["variant", "source"].map((kind) => {
    const own = dots.filter((dot) => dot.kind === kind);
    const moves = own.map(({ x, y }) => `M${x.toFixed(1)} ${y.toFixed(1)}h0`);
    return svg("path", { class: `dots ${kind}`, d: moves.join("") });
  });
  const scaleM = roundStep(WIDTH / pixelsPerM, 10);
  const scale = make("span", { className: "scale" }, `${Number(scaleM.toPrecision(1))} m`);
  const plot = make(
    "div",
    { className: "starts", role: "img", ariaLabel: "Start positions" },
    svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}` }, ...paths),
    ...labels(dots),
    styled(scale, { width: percent(scaleM * pixelsPerM, WIDTH) }),
  );
  return captioned(["Start positions, from above"], plot);
}

function durationsPlot(episodes) {
  const durations = extent(episodes.map((episode) => episode.timeline.durationS));
  const binS = Math.max(1, roundStep(durations.size || 1, MOST_BINS));
  const stepS = Math.max(binS, roundStep(durations.size || 1, MOST_AXIS_STEPS));
  const firstS = stepS * Math.floor(durations.low / stepS);
  const lastS = stepS * (Math.floor(durations.high / stepS) + 1);
  const at = (timeS) => percent(timeS - firstS, lastS - firstS);

  const bins = Map.groupBy(episodes, ({ timeline }) => Math.floor(timeline.durationS / binS));
  const most = Math.max(...[...bins.values()].map((members) => members.length));
  const columns = [...bins].map(([bin, members]) => {
    const range = `${bin * binS} to ${(bin + 1) * binS} s`;
    const bars = ["variant", "source"].map((kind) => {
      const count = members.filter((episode) => kindOf(episode) === kind).length;
      const bar = make("div", { className: kind, title: `${countOf(count, kind)}, ${range}` });
      return styled(bar, { height: percent(count, most) });
    });
    const column = make("div", { className: "bin" }, ...bars);
    return styled(column, { left: at(bin * binS), width: percent(binS, lastS - firstS) });
  });
  const axis = [];
  for (let timeS = firstS; timeS <= lastS; timeS += stepS) {
    axis.push(styled(make("span", { className: "time" }, `${timeS} s`), { left: at(timeS) }));
  }
  const top = make("span", { className: "most" }, countText(most));
  const area = make("div", {}, ...columns, ...axis, top);
  const plot = make("div", { className: "durations", role: "img", ariaLabel: "Durations" }, area);
  const range = `${durations.low.toFixed(1)} to ${durations.high.toFixed(1)} s`;
  return captioned(["Episodes by duration, ", figure(range)], plot);
}

/**
 * @param {import("./catalogue.js").Episode[]} episodes Those of one task.
 * @returns {HTMLElement} Both plots.
 */
export function plotsOf(episodes) {
  return make("div", { className: "plots" }, startsPlot(episodes), durationsPlot(episodes));
}
