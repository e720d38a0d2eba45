// The report. Each choice changes the address, and `render` shows what the address says.

import { element, embeddedData, make } from "../shared/dom.js";
import { addressOf, readAddress, WHOLE_LIST } from "./address.js";
import { episodeCard } from "./card.js";
import { Catalogue, PAGE_SIZE } from "./catalogue.js";
import { link } from "./elements.js";
import { Filters } from "./filters.js";
import { showOverview } from "./overview.js";
import { Pager } from "./pager.js";

/** The state of each entry of the history that has been shown. A new address has none. */
const VISITED = "visited";

const catalogue = new Catalogue(embeddedData());
const filters = new Filters(element("filters"), catalogue, changeFilter);
const upperPager = new Pager(element("upper-pager"), turnPage, { announces: true });
const lowerPager = new Pager(element("lower-pager"), turnPage);
let view = WHOLE_LIST;
let isTyping = false;

function renderList() {
  const found = catalogue.find(view);
  const shown = found.slice((view.page - 1) * PAGE_SIZE, view.page * PAGE_SIZE);
  const cards = shown.map((episode) => episodeCard(episode, catalogue, view));
  const nothing = make("p", { className: "card muted" }, "No episode passes all these filters.");
  element("episodes").replaceChildren(...(cards.length > 0 ? cards : [nothing]));
  filters.show(view);
  upperPager.show(found, view.page);
  lowerPager.show(found, view.page);
  lowerPager.element.hidden = found.length === 0;
  element("single").replaceChildren();
}

function renderEpisode() {
  const episode = catalogue.episode(view.episode);
  const place = catalogue.find(view).indexOf(episode); // a link may have led out of the list
  const page = place < 0 ? view.page : Math.floor(place / PAGE_SIZE) + 1;
  const back = make("p", {}, link({ ...view, page, episode: "" }, "← Back to the list"));
  const card = episodeCard(episode, catalogue, view);
  element("episodes").replaceChildren();
  element("single").replaceChildren(back, card);
}

function render() {
  const address = readAddress(location.hash, catalogue);
  view = address.view;
  isTyping = false;
  const notice = (text) => make("p", { className: "notice warning" }, text);
  const notices = element("bad-address");
  notices.replaceChildren(...address.problems.map(notice));
  if (view.episode) {
    renderEpisode();
    element("single").prepend(notices);
  } else {
    element("list-heading").after(notices);
    renderList();
  }
  for (const id of ["overview", "list", "skip"]) element(id).hidden = Boolean(view.episode);
  element("single").hidden = !view.episode;
  document.title = `MATE report: ${[catalogue.overview.name, view.episode].filter(Boolean).join(", ")}`;
}

/** Where a reader goes on: at the one episode, at the episode just left, or at the list's top. */
function landmark(leftEpisode) {
  if (view.episode) return element("single").querySelector("h2");
  const card = [...element("episodes").children].find(({ dataset }) => dataset.id === leftEpisode);
  return card?.querySelector("h3 a") ?? element("list-heading");
}

function reveal(leftEpisode = "") {
  const target = landmark(leftEpisode);
  target.focus({ preventScroll: true });
  if (view.episode) scrollTo(0, 0);
  else target.scrollIntoView();
}

function go(hash, { replace = false } = {}) {
  const url = new URL(location.href);
  url.hash = hash;
  if (replace || url.href === location.href) history.replaceState(VISITED, "", url);
  else history.pushState(VISITED, "", url);
  render();
}

/** All the letters of one search make one step of the history. */
function changeFilter(key, value) {
  const isSearch = key === "search";
  go(addressOf({ ...view, [key]: value, page: 1 }), { replace: isSearch && isTyping });
  isTyping = isSearch;
}

/** A new page is read from its top, so the focus goes to the same control of the upper pager. */
function turnPage(page, control) {
  const fromBelow = upperPager.element.getBoundingClientRect().top < 0;
  go(addressOf({ ...view, page }));
  upperPager.focus(control);
  if (fromBelow) upperPager.element.scrollIntoView();
}

function followLink(event) {
  const anchor = event.target.closest("a");
  const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!anchor || opensElsewhere) return;
  event.preventDefault();
  const leftEpisode = view.episode;
  go(anchor.hash);
  reveal(leftEpisode);
}

/** After Back and Forward, the browser itself scrolls to where the reader was. */
function followAddress({ state }) {
  const leftEpisode = view.episode;
  const focused = document.activeElement;
  render();
  if (state !== VISITED) {
    history.replaceState(VISITED, "");
    reveal();
  } else if (focused === document.body || !focused.checkVisibility()) {
    landmark(leftEpisode).focus({ preventScroll: true });
  }
}

element("title").textContent = `Report of ${catalogue.overview.name}`;
element("skip").onclick = () => reveal();
element("loading").remove();
showOverview(catalogue);
history.replaceState(VISITED, "");
render();
if (location.hash) reveal();
addEventListener("click", followLink);
addEventListener("popstate", followAddress);
