// One episode, in the list or by itself.

import { make } from "../shared/dom.js";
import { countOf } from "../shared/text.js";
import { Timeline, timelineText } from "../shared/timeline.js";
import { isVariant, taskLabel } from "./catalogue.js";
import { disclosure, figure, link, valueText } from "./elements.js";
import { checksAndChanges } from "./variant.js";

const MOST_LINKED_VARIANTS = 3;
const PROVENANCE_LABELS = {
  world: "world",
  seed: "seed",
  created: "created",
  root_id: "root",
  root_origin: "root origin",
};

function separated(items, separator) {
  return items.flatMap((item, index) => (index > 0 ? [separator, item] : [item]));
}

function heading(episode, view) {
  const title = view.episode
    ? make("h2", { tabIndex: -1 }, episode.id)
    : make("h3", {}, link({ ...view, episode: episode.id }, episode.id));
  const badge = (className, text) => make("span", { className: `badge ${className}` }, text);
  const badges = [badge(episode.success ? "good" : "bad", episode.outcomeLabel)];
  if (episode.onEvaluationSeed) badges.push(badge("warning", "evaluation seed"));
  return make("header", {}, title, ...badges);
}

function facts(episode, catalogue) {
  const { durationS } = episode.timeline;
  const duration = figure(`${durationS.toFixed(durationS < 1 ? 2 : 1)} s`);
  const items = [taskLabel(episode.task), episode.origin, duration];
  const operators = catalogue.operatorsOf(episode).map((name) => make("bdi", {}, name));
  const by = isVariant(episode) ? "source by " : "by ";
  if (operators.length > 0) items.push(make("span", {}, by, ...separated(operators, " and ")));
  return make("p", { className: "facts muted" }, ...separated(items, " · "));
}

function warning(text) {
  return make("p", { className: "notice warning" }, text);
}

function sourceLines(episode, catalogue, view) {
  const { parent } = episode;
  if (parent !== null && !catalogue.episode(parent)) {
    return [warning(`Its source ${parent} is missing or damaged, so it cannot be verified.`)];
  }
  const lines = [];
  if (parent !== null) {
    const source = link({ ...view, episode: parent }, parent);
    lines.push(make("p", { className: "family" }, "Variant of ", source));
  }
  const problem = catalogue.lineageProblem(episode);
  if (problem) lines.push(warning(`Its lineage is wrong: ${problem}.`));
  return lines;
}

function variantLines({ id }, catalogue, view) {
  const variants = catalogue.variantsOf(id);
  if (variants.length === 0) return [];
  const all = link({ source: id }, countOf(variants.length, "variant"));
  const line = make("p", { className: "family" }, "Source of ", all);
  if (variants.length <= MOST_LINKED_VARIANTS) {
    // A variant's id begins with that of its source.
    const each = variants.map((variant) =>
      link({ ...view, episode: variant.id }, variant.id.replace(`${id}-`, "")),
    );
    line.append(": ", ...separated(each, ", "));
  }
  return [line];
}

/** They go below the timeline's key and name their moments, so that none is read as an axis. */
function pictures({ pictures, timeline }) {
  if (typeof pictures === "string") {
    return make("p", { className: "muted no-pictures" }, `No pictures. ${pictures}`);
  }
  const { strip, timesS } = pictures;
  const figures = timesS.map((timeS, index) => {
    const mark = timeline.marks.findLast(({ atS }) => atS === timeS);
    const moment = mark?.text ?? (index === 0 ? "start" : "end");
    const image = make("img", { src: `data:image/webp;base64,${strip}`, alt: "" });
    image.style.objectPosition = `${(100 * index) / Math.max(1, timesS.length - 1)}% 0`;
    const time = make("span", { className: "number muted" }, `at ${timeS.toFixed(1)} s`);
    return make("figure", {}, image, make("figcaption", {}, `${moment}, `, time));
  });
  return make("div", { className: "pictures" }, ...figures);
}

function properties(title, entries) {
  const items = entries.flatMap(([key, value]) => [
    make("dt", { className: "muted" }, key),
    make("dd", {}, valueText(value)),
  ]);
  return make("div", {}, make("h4", {}, title), make("dl", { className: "properties" }, ...items));
}

function provenance(episode) {
  const ofDrivers = Object.entries(episode.drivers).map(([robot, driver]) =>
    properties(robot, Object.entries(driver)),
  );
  const spaced = (value) => valueText(value).replace(/^(\d{4}-\d\d-\d\d)T/, "$1 "); // a date
  const entries = Object.entries(PROVENANCE_LABELS)
    .filter(([key]) => key in episode.provenance)
    .map(([key, label]) => [label, spaced(episode.provenance[key])]);
  return make("div", { className: "columns" }, ...ofDrivers, properties("Episode", entries));
}

function replayCommand({ command }) {
  // A line would otherwise end after the dashes of an option.
  const words = command.split(" ").map((word) => make("span", {}, word));
  const code = make("code", {}, ...separated(words, " "));
  const copy = make(
    "button",
    { type: "button", title: "Run it in the folder that holds the store" },
    "Copy",
  );
  copy.onclick = async () => {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(command);
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "Press Ctrl+C"; // a page that came over plain HTTP has no clipboard
    }
  };
  return make("div", { className: "command" }, code, copy);
}

/**
 * @param {import("./catalogue.js").Episode} episode
 * @param {import("./catalogue.js").Catalogue} catalogue
 * @param {import("./address.js").View} view If it shows one episode, all parts are open.
 * @returns {HTMLElement}
 */
export function episodeCard(episode, catalogue, view) {
  const open = Boolean(view.episode);
  const card = make(
    "article",
    { className: "card episode" },
    heading(episode, view),
    facts(episode, catalogue),
    ...sourceLines(episode, catalogue, view),
    ...variantLines(episode, catalogue, view),
    new Timeline(episode.timeline).element,
    pictures(episode),
    make(
      "div",
      {},
      disclosure("Timeline as text", open, timelineText(episode.timeline)),
      ...(isVariant(episode) ? [checksAndChanges(episode, open)] : []),
      disclosure("Drivers and provenance", open, provenance(episode)),
    ),
    replayCommand(episode),
  );
  card.dataset.id = episode.id;
  return card;
}
