// The store as a whole: its totals, what is wrong with it, and its groups of episodes.

import { element, make } from "../shared/dom.js";
import { countOf, countText } from "../shared/text.js";
import { FILTERS } from "./address.js";
import { isVariant, taskLabel } from "./catalogue.js";
import { disclosure, figure, link } from "./elements.js";
import { plotsOf } from "./plots.js";
import { failedChecks } from "./variant.js";

const HEADINGS = {
  task: "Task",
  outcome: "Outcome",
  origin: "Origin",
  root_origin: "Origin of the family",
  operator: "Operator",
  object: "Object",
  wording: "Wording",
  action_mode: "Action mode",
};
const MOST_SHOWN_AT_ONCE = 3; // of the items of a warning

function total(label, value, note) {
  return make(
    "div",
    { className: "card" },
    make("dt", { className: "muted" }, label),
    make("dd", { className: "value" }, value),
    make("dd", { className: "muted" }, note),
  );
}

function totals({ overview, episodes }) {
  const { sources, variants } = overview.all;
  const amount = (label, figures) =>
    total(label, countText(figures?.episodes ?? 0), figure(figures?.duration ?? ""));
  const ofSources = sources
    ? `${countText(sources.successes)} of ${countText(sources.episodes)}`
    : "";
  const ofAll = `of ${countOf(episodes.length, "episode")}`;
  return [
    amount("Sources", sources),
    total("Successful sources", sources?.share ?? "–", ofSources),
    amount("Variants", variants),
    total("Driven by a person", countText(overview.byPeople), ofAll),
  ];
}

function warning(id, sentence, items) {
  if (items.length === 0) return [];
  const list = make("ul", {}, ...items.map((item) => make("li", {}, item)));
  const details = disclosure(sentence, items.length <= MOST_SHOWN_AT_ONCE, list);
  return [Object.assign(details, { id, className: "notice warning" })];
}

function warnings(catalogue) {
  const { skipped, onEvaluationSeeds } = catalogue.overview;
  const missing = catalogue.missingSources().map((source) => {
    const variants = countOf(catalogue.variantsOf(source).length, "variant");
    return link({ source }, `${variants} of ${source}`);
  });
  const doubtful = catalogue.episodes
    .filter((episode) => catalogue.lineageProblem(episode))
    .filter(({ parent }) => parent === null || catalogue.episode(parent))
    .map(({ id }) => link({ episode: id }, id));
  const failing = catalogue.episodes
    .filter((episode) => isVariant(episode) && failedChecks(episode) > 0)
    .map(({ id }) => link({ episode: id }, id));
  const testData = `Test data: ${countOf(onEvaluationSeeds, "episode")} on evaluation seeds.`;
  return [
    ...warning("skipped", `${countOf(skipped.length, "file")} skipped, and not counted`, skipped),
    ...warning("missing", `${countOf(missing.length, "source")} missing or damaged`, missing),
    ...warning("doubtful", `${countOf(doubtful.length, "episode")} with a wrong lineage`, doubtful),
    ...warning("failing", `${countOf(failing.length, "variant")} with a failed check`, failing),
    ...(onEvaluationSeeds > 0 ? [make("p", { className: "notice warning" }, testData)] : []),
  ];
}

function successes(figures) {
  const bar = make("span");
  bar.style.width = `${(100 * figures.successes) / figures.episodes}%`;
  return [
    make("span", { className: "meter" }, bar),
    make("strong", { className: "number share" }, figures.share),
    " ",
    make(
      "span",
      {},
      figure(countText(figures.successes)),
      " ",
      figure(`of ${countText(figures.episodes)}`),
    ),
  ];
}

/** All or none of the episodes of one outcome succeed, so there it gives only their number. */
function figuresCell(grouping, figures, kind) {
  if (!figures) return make("td", { className: "muted" }, "none");
  const isOutcome = grouping === "outcome";
  const counts = isOutcome
    ? [make("span", {}, countOf(figures.episodes, "episode"))]
    : successes(figures);
  const duration = make(
    "span",
    { className: "muted duration" },
    figure(figures.duration),
    " in all",
  );
  return make("td", {}, make("div", { className: `figures ${kind}` }, ...counts, " ", duration));
}

function groupRow(grouping, { name, label, sources, variants }) {
  const text = grouping === "task" ? taskLabel(label) : label;
  const heading = FILTERS.includes(grouping) && name ? link({ [grouping]: name }, text) : text;
  return make(
    "tr",
    {},
    make("th", { scope: "row" }, heading),
    figuresCell(grouping, sources, "source"),
    figuresCell(grouping, variants, "variant"),
  );
}

function groupRows(grouping, groups) {
  const what = grouping === "outcome" ? "" : " that succeed";
  const headings = [HEADINGS[grouping], `Sources${what}`, `Variants${what}`];
  const cells = headings.map((text) => make("th", { scope: "col" }, text));
  const rows = groups.map((group) => groupRow(grouping, group));
  return make("tbody", {}, make("tr", {}, ...cells), ...rows);
}

/**
 * Fill in the part of the page above the list.
 * @param {import("./catalogue.js").Catalogue} catalogue
 */
export function showOverview(catalogue) {
  const { all, groupings } = catalogue.overview;
  element("totals").append(...totals(catalogue));
  element("warnings").append(...warnings(catalogue));

  const tasks = groupRows("task", groupings.task);
  if (groupings.task.length > 1) tasks.append(groupRow("all", all));
  element("successes").append(tasks);

  const others = Object.keys(HEADINGS).filter((name) => name !== "task" && name in groupings);
  element("composition").append(...others.map((name) => groupRows(name, groupings[name])));

  const byTask = Map.groupBy(catalogue.episodes, (episode) => episode.task);
  const plots = groupings.task.map(({ name }, index) =>
    disclosure(taskLabel(name), index === 0, plotsOf(byTask.get(name))),
  );
  element("plots").append(...plots);
}
