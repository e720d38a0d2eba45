"use strict";
const [overview, ...episodes] = JSON.parse(document.getElementById("data").textContent);
const PAGE_SIZE = 20, TICK_HZ = 50;
const byId = (id) => document.getElementById(id);
const seconds = (ticks) => `${(ticks / TICK_HZ).toFixed(1)} s`;
const group = (episode) => (episode.origin === "variant" ? "derived" : "source");
const unique = (values) => [...new Set(values)].sort();
const extent = (values) => [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));

// Children that are strings become text nodes, so nothing from the store is ever parsed as markup.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function coverage(members) {
  const plot = svg("svg", { viewBox: "0 0 480 300", role: "img", "aria-label": "Start positions" });
  const starts = members.flatMap((e) => Object.entries(e.starts).map(([name, [x, y]]) => ({ name, x, y, e })));
  if (!starts.length) return plot;
  const [[left, right], [bottom, top]] = ["x", "y"].map((axis) => extent(starts.map((start) => start[axis])));
  const scale = Math.min(380 / (right - left + 0.2), 250 / (top - bottom + 0.2));
  const at = ({ x, y }) => [240 + (x - (left + right) / 2) * scale, 150 - (y - (bottom + top) / 2) * scale];
  for (const kind of ["derived", "source"]) {
    const dots = starts.filter((start) => group(start.e) === kind).map((start) => `M${at(start)}h0`);
    plot.append(svg("path", { class: `dots ${kind}`, d: dots.join("") }));
  }
  for (const name of unique(starts.map((start) => start.name))) {
    const own = starts.filter((start) => start.name === name);
    const [xs, ys] = ["x", "y"].map((axis) => extent(own.map((start) => start[axis])));
    const [x, y] = at({ x: (xs[0] + xs[1]) / 2, y: ys[1] });
    plot.append(svg("text", { x, y: y - 6, "text-anchor": "middle" }, name));
  }
  const metres = scale < 400 ? 1 : 0.1;
  plot.append(svg("path", { class: "milestone", d: `M10 292h${metres * scale}` }));
  plot.append(svg("text", { x: 10, y: 287 }, `${metres} m, from above`));
  return plot;
}

function durations(members) {
  const plot = svg("svg", { viewBox: "0 0 480 300", role: "img", "aria-label": "Durations" });
  const [shortest, longest] = extent(members.map((e) => e.ticks));
  const width = TICK_HZ * Math.ceil((longest - shortest + 1) / TICK_HZ / 24), first = Math.floor(shortest / width);
  const bins = Array.from({ length: Math.floor(longest / width) - first + 1 }, () => ({ source: 0, derived: 0 }));
  for (const e of members) bins[Math.floor(e.ticks / width) - first][group(e)] += 1;
  const most = Math.max(...bins.flatMap(Object.values)), step = 440 / bins.length;
  bins.forEach((bin, i) => {
    Object.entries(bin).forEach(([kind, count], side) => {
      const height = (250 * count) / most, x = 20 + step * (i + 0.05 + 0.45 * side);
      const tip = svg("title", {}, `${count} ${kind} from ${seconds((first + i) * width)}`);
      plot.append(svg("rect", { class: kind, x, y: 275 - height, width: 0.45 * step, height }, tip));
    });
    if (i % Math.ceil(bins.length / 8) === 0) {
      plot.append(svg("text", { x: 20 + step * i, y: 290 }, `${((first + i) * width) / TICK_HZ} s`));
    }
  });
  plot.append(svg("text", { x: 20, y: 16 }, `Episodes by duration; the tallest bar is ${most}`));
  return plot;
}

function timeline(episode) {
  const lanes = Object.entries(episode.lanes), height = 22 * lanes.length + 30;
  const plot = svg("svg", { viewBox: `0 0 960 ${height}`, role: "img", "aria-label": "Timeline" });
  const x = (row) => 130 + (825 * Math.min(row, episode.ticks)) / episode.ticks;
  lanes.forEach(([name, spans], lane) => {
    const y = 22 * lane + 2, role = episode.drivers[name]?.role;
    plot.append(svg("text", { x: 0, y: y + 14 }, role ? `${name}: ${role}` : name));
    for (const [kind, what, begin, end] of spans) {
      const tip = svg("title", {}, `${kind} ${what}, ${seconds(begin)} to ${seconds(end)}`);
      const [top, tall] = kind === "walk" || kind === "lost" ? [0, 6] : [7, 13], width = Math.max(1, x(end) - x(begin));
      plot.append(svg("rect", { class: kind, x: x(begin), y: y + top, width, height: tall }, tip));
    }
    for (const [kind, what, begin, end] of spans) {
      if (kind === "contact" && x(end) - x(begin) > 6 * what.length + 4) {
        plot.append(svg("text", { x: x(begin) + 3, y: y + 17, "pointer-events": "none" }, what));
      }
    }
  });
  episode.milestones.forEach(([row, name], number) => {
    const y = height - 16 + 12 * (number % 2);
    plot.append(svg("path", { class: "milestone", d: `M${x(row)} 0V${y}` }));
    plot.append(svg("text", { x: x(row) - 3, y, "text-anchor": "end" }, name));
  });
  return plot;
}

function searchLink(label, text) {
  const button = html("button", { class: "link", type: "button" }, label);
  button.onclick = () => {
    byId("filters").reset();
    search.value = text;
    show(0);
    byId("list").scrollIntoView();
  };
  return button;
}

function card(episode) {
  const facts = [episode.task, episode.origin, episode.outcome, seconds(episode.ticks), ...episode.operators];
  const summary = html("p", {}, `${facts.join(" · ")} · `, searchLink("family", episode.root));
  if (episode.parent) summary.append(` · made from ${episode.parent}`);
  const pictures = episode.strip
    ? [
        html("img", { src: `data:image/webp;base64,${episode.strip}`, alt: "The scene at the start and the milestones" }),
        html(
          "div",
          { class: "times", style: `width: ${160 * episode.thumbnailTicks.length}px` },
          ...episode.thumbnailTicks.map((row) => html("span", {}, seconds(row))),
        ),
      ]
    : [html("p", {}, episode.noPictures)];
  const provenance = JSON.stringify({ drivers: episode.drivers, ...episode.details }, null, 1);
  const details = html("details", {}, html("summary", {}, "Drivers and provenance"), html("pre", {}, provenance));
  return html("article", {}, html("h3", {}, episode.id), summary, timeline(episode), ...pictures, details);
}

const filters = Object.entries({ task: "task", origin: "origin", outcome: "outcome", operator: "operators" }).map(
  ([label, key]) => {
    const values = unique(episodes.flatMap((episode) => episode[key]));
    const select = html("select", { name: label }, ...["all", ...values].map((value) => html("option", {}, value)));
    byId("filters").append(html("label", {}, `${label} `, select));
    return (episode) => !select.selectedIndex || [episode[key]].flat().includes(values[select.selectedIndex - 1]);
  },
);
const search = html("input", { type: "search", name: "search" });
byId("filters").append(html("label", {}, "id ", search));

function show(first) {
  const text = search.value.trim();
  const found = episodes.filter((e) => (e.id.includes(text) || e.root === text) && filters.every((test) => test(e)));
  const shown = found.slice(first, first + PAGE_SIZE);
  byId("episodes").replaceChildren(...shown.map(card));
  byId("position").textContent = found.length ? `${first + 1} to ${first + shown.length} of ${found.length}` : "none";
  for (const [name, to] of [["previous", first - PAGE_SIZE], ["next", first + PAGE_SIZE]]) {
    Object.assign(byId(name), { disabled: to < 0 || to >= found.length, onclick: () => show(to) });
  }
}

document.title = byId("title").textContent = `MATE report: ${overview.name}`;
overview.statistics.forEach((row, number) => {
  byId("statistics").append(html("tr", {}, ...row.map((cell) => html(number ? "td" : "th", {}, cell))));
});
for (const problem of overview.skipped) byId("skipped").append(html("li", {}, `Skipped ${problem}`));
for (const task of unique(episodes.map((episode) => episode.task))) {
  const members = episodes.filter((episode) => episode.task === task);
  byId("tasks").append(html("h3", {}, task), html("div", { class: "plots" }, coverage(members), durations(members)));
}
byId("filters").oninput = () => show(0);
byId("filters").onsubmit = (event) => event.preventDefault();
show(0);
