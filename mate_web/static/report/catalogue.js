// The report's episodes, and which of them a choice of filters finds.

import { folded } from "../shared/text.js";

/**
 * @typedef {object} Episode `mate_data.audit.page` writes it.
 * @property {string} id
 * @property {string} task
 * @property {string} origin
 * @property {boolean} success
 * @property {string} outcome "success", or the name of the failure.
 * @property {string} outcomeLabel The same in words, such as "Failure: time ran out".
 * @property {string | null} parent The id of a variant's source.
 * @property {boolean} onEvaluationSeed
 * @property {string} command The shell command that plays it.
 * @property {Record<string, object>} drivers By robot.
 * @property {object} provenance It comes from a file, so its values may have any type.
 * @property {import("../shared/timeline.js").TimelineData} timeline
 * @property {Record<string, number[]>} starts The x and y of each thing, in metres.
 * @property {{strip: string, timesS: number[]} | string} pictures Or why there are none.
 */

export const PAGE_SIZE = 20;
export const NO_OPERATOR = "(none)";
const ANY_FAILURE = "failure";

/**
 * @param {Episode} episode
 * @returns {boolean} Whether it is counted as a variant, and not as a source.
 */
export function isVariant(episode) {
  return episode.origin === "variant";
}

/**
 * @param {string} task Such as "mate_envs/BottleRelay-v0".
 * @returns {string} Without the prefix that all of MATE's own tasks share.
 */
export function taskLabel(task) {
  return task.replace(/^mate_envs\//, "");
}

/** Has the `overview` of the store, and its `episodes`, each source before its variants. */
export class Catalogue {
  #byId;
  #byParent;
  #operators;
  #lineageProblems;
  #searchTexts = new Map();

  /** @param {object[]} items The episodes, and then the overview. */
  constructor(items) {
    this.overview = items.at(-1);
    /** @type {Episode[]} */
    this.episodes = items.slice(0, -1);
    this.#byId = new Map(this.episodes.map((episode) => [episode.id, episode]));
    this.#byParent = Map.groupBy(this.episodes, (episode) => episode.parent);
    this.#byParent.delete(null);
    this.#operators = new Map(Object.entries(this.overview.operators));
    this.#lineageProblems = new Map(Object.entries(this.overview.lineageProblems));
  }

  /** @returns {Episode | undefined} */
  episode(id) {
    return this.#byId.get(id);
  }

  /** @returns {Episode[]} Those that were made from the episode with this id. */
  variantsOf(id) {
    return this.#byParent.get(id) ?? [];
  }

  /** @returns {string[]} The ids that variants name as their source, and that are not here. */
  missingSources() {
    return [...this.#byParent.keys()].filter((id) => !this.#byId.has(id));
  }

  /** @returns {string[]} Who took part in the episode. */
  operatorsOf(episode) {
    return this.#operators.get(episode.id) ?? [];
  }

  /** @returns {string | undefined} What `mate verify` has against the episode's lineage. */
  lineageProblem(episode) {
    return this.#lineageProblems.get(episode.id);
  }

  /**
   * @param {"task" | "origin" | "outcome" | "operator"} filter
   * @returns {{name: string, label: string}[]} The values that it can have.
   */
  choices(filter) {
    const groups = this.overview.groupings[filter];
    if (filter === "task") return groups.map(({ name }) => ({ name, label: taskLabel(name) }));
    if (filter !== "outcome") return groups;
    const general = [
      { name: "success", label: "success" },
      { name: ANY_FAILURE, label: "any failure" },
    ];
    const failures = groups.filter(({ name }) => !["success", ANY_FAILURE, ""].includes(name));
    return [...general, ...failures];
  }

  /** @returns {string | undefined} The name of the choice that `text` means, in any letter case. */
  choiceNamed(filter, text) {
    const choices = this.choices(filter);
    const isMeant = ({ name, label }) => [name, label].map(folded).includes(folded(text));
    return (choices.find(({ name }) => name === text) ?? choices.find(isMeant))?.name;
  }

  /**
   * @param {import("./address.js").View} view
   * @returns {Episode[]} Those that pass all its filters, and have each word of its search.
   */
  find({ task, origin, outcome, operator, source, search }) {
    const words = folded(search).split(" ").filter(Boolean);
    return (source ? this.variantsOf(source) : this.episodes).filter(
      (episode) =>
        (!task || episode.task === task) &&
        (!origin || episode.origin === origin) &&
        (!outcome || hasOutcome(episode, outcome)) &&
        (!operator || this.#hasOperator(episode, operator)) &&
        words.every((word) => this.#searchText(episode).includes(word)),
    );
  }

  #hasOperator(episode, operator) {
    const operators = this.operatorsOf(episode);
    return operators.length > 0 ? operators.includes(operator) : operator === NO_OPERATOR;
  }

  #searchText(episode) {
    if (!this.#searchTexts.has(episode)) {
      const { id, task, origin, outcome, outcomeLabel } = episode;
      const texts = [id, task, origin, outcome, outcomeLabel, ...this.operatorsOf(episode)];
      this.#searchTexts.set(episode, folded(texts.join(" ")));
    }
    return this.#searchTexts.get(episode);
  }
}

function hasOutcome(episode, outcome) {
  if (outcome === "success") return episode.success;
  return !episode.success && [ANY_FAILURE, episode.outcome].includes(outcome);
}

/**
 * @param {Episode[]} found
 * @returns {number} How many pages they take. An empty list has one page.
 */
export function pageCount(found) {
  return Math.max(1, Math.ceil(found.length / PAGE_SIZE));
}
