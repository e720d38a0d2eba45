// A small plot for each entry of a robot's action, with a cursor and the value there.

import { make } from "../shared/dom.js";
import { decodeFloats } from "../viewer/shapes.js";
import { setText } from "./panels.js";

const SVG = "http://www.w3.org/2000/svg";
const MOST_BUCKETS = 300;
const LEAST_SPAN = 0.05; // so that rounding errors do not look like motion

function column(table, index, width) {
  return Float32Array.from({ length: table.length / width }, (_, t) => table[t * width + index]);
}

/** The ticks of the least and the greatest value in each stretch, so that no spike is lost. */
function plottedTicks(values) {
  const size = Math.ceil(values.length / MOST_BUCKETS);
  const ticks = [0];
  for (let begin = 0; begin < values.length; begin += size) {
    const bucket = values.subarray(begin, begin + size);
    const least = begin + bucket.indexOf(Math.min(...bucket));
    const greatest = begin + bucket.indexOf(Math.max(...bucket));
    ticks.push(Math.min(least, greatest), Math.max(least, greatest));
  }
  return [...ticks, values.length - 1];
}

function rangeOf(values) {
  const extremes = plottedTicks(values).map((t) => values[t]);
  return [Math.min(...extremes), Math.max(...extremes)];
}

function svgElement(tag, attributes) {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** `series` has the values by the class of their line. */
function chart(series) {
  const ends = Object.values(series).flatMap(rangeOf);
  const middle = (Math.min(...ends) + Math.max(...ends)) / 2;
  const span = Math.max(Math.max(...ends) - Math.min(...ends), LEAST_SPAN);
  const viewBox = `0 0 ${series.executed.length} 1`;
  const svg = svgElement("svg", { viewBox, preserveAspectRatio: "none" });
  for (const [name, values] of Object.entries(series)) {
    const heightOf = (t) => (0.5 - (values[t] - middle) / span).toFixed(3);
    const points = plottedTicks(values).map((t) => `${t},${heightOf(t)}`);
    points.push(`${values.length},${heightOf(values.length - 1)}`); // it is held for its tick
    svg.append(svgElement("polyline", { class: name, points: points.join(" ") }));
  }
  return make("div", { className: "chart" }, svg);
}

function numberText(value) {
  return value.toFixed(2).replace("-0.00", "0.00");
}

/** The plots of one robot. Their time axis is the whole episode. */
export class Plots {
  #container;
  #ticks;
  #entries;

  /**
   * @param {HTMLElement} container
   * @param {string[]} names Of the entries.
   * @param {{executed: string, intended: string | null}} actions A row per tick, in base 64.
   * @param {(tick: number) => void} onSeek Gets the tick of a click.
   */
  constructor(container, names, actions, onSeek) {
    const executed = decodeFloats(actions.executed);
    const intended = actions.intended && decodeFloats(actions.intended);
    this.#container = container;
    this.#ticks = executed.length / names.length;
    this.#entries = (this.#ticks > 0 ? names : []).map((name, index) => {
      const series = { executed: column(executed, index, names.length) };
      if (intended) series.intended = column(intended, index, names.length);
      return this.#entry(name, series, onSeek);
    });
    container.replaceChildren(...this.#entries.map(({ figure }) => figure));
  }

  /** @param {number} tick The last state has no action, so it shows the one that led to it. */
  setTick(tick) {
    this.#container.style.setProperty("--cursor", `${(100 * tick) / this.#ticks}%`);
    for (const { values, readout } of this.#entries) {
      setText(readout, numberText(values[Math.min(tick, this.#ticks - 1)]));
    }
  }

  #entry(name, series, onSeek) {
    const plotted = chart(series);
    plotted.onclick = ({ clientX }) => {
      const { left, width } = plotted.getBoundingClientRect();
      onSeek((this.#ticks * (clientX - left)) / width);
    };
    const readout = make("span", { className: "number" });
    const caption = make("figcaption", {}, make("span", { className: "name" }, name), readout);
    const [low, high] = rangeOf(series.executed).map(numberText);
    const range = make(
      "div",
      { className: "range" },
      low === high ? "constant" : `${low} to ${high}`,
    );
    const figure = make("figure", { className: "plot" }, caption, plotted, range);
    return { figure, readout, values: series.executed };
  }
}
