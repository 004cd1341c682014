"use strict";
// The item browser. Users' text only ever becomes text nodes.
const PAGE = 20;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function body(about, item) {
  const texts = about.blocks.flatMap((heading, n) =>
    item.texts[n] ? [element("h4", "", heading), element("p", "text", item.texts[n])] : []);
  const row = (tag, name, cells) =>
    element("tr", "", element(tag, "", name), ...cells.map((cell) => element(tag, "number", String(cell ?? "–"))));
  const votes = about.judges.map((judge, n) => {
    const role = ["primary", "arbiter"].includes(about.roles[n]) ? "" : ` (${about.roles[n]})`;
    return row("td", judge + role, item.votes[n]);
  });
  const heading = row("th", "judge", about.dimensions.map((name) => name.replaceAll("_", " ")));
  const table = element("table", "", heading, ...votes, row("th", "panel", item.panel));
  const reasons = about.judges.flatMap((judge, n) => item.reasons[n] ? [
    element("h4", "", judge),
    ...item.reasons[n].flatMap((reason, d) =>
      reason ? [element("p", "reason", element("b", "", `${about.dimensions[d]}: `), reason)] : []),
  ] : []);
  return element("div", "body",
    element("div", "", element("h4", "", "Id"), element("p", "", item.id), ...texts),
    element("div", "", element("div", "scroll", table), ...reasons));
}

function card(about, item) {
  const score = item.score === null ? "" : `score ${item.score.toFixed(2)} · `;
  const summary = element("summary", "",
    element("b", "", item.system),
    element("span", "figures", `${score}widest gap ${item.gap}`),
    element("span", "start", (item.texts[about.judged] || item.id).slice(0, 240)));
  const node = element("details", "item", summary, body(about, item));
  node.dataset.id = item.id;
  return node;
}

for (const section of document.querySelectorAll(".browser")) {
  const { about, items } = JSON.parse(section.querySelector("script").textContent);
  const [search, system, order, found, list, more] =
    ["input", ".system", ".order", ".found", ".items", "button"].map((selector) => section.querySelector(selector));
  const orders = {
    gap: (a, b) => b.gap - a.gap,
    high: (a, b) => (b.score ?? -1e9) - (a.score ?? -1e9),
    low: (a, b) => (a.score ?? 1e9) - (b.score ?? 1e9),
    file: () => 0,
  };
  let matches = [];

  const extend = () => {
    const shown = list.childElementCount;
    list.append(...matches.slice(shown, shown + PAGE).map((item) => card(about, item)));
    more.hidden = list.childElementCount >= matches.length;
  };
  const refresh = () => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const searchable = (item) =>
      item.searchable ??= [item.id, item.system, item.texts, item.reasons].flat(2).join("\n").toLowerCase();
    matches = items
      .filter((item) => !system.value || item.system === system.value)
      .filter((item) => words.every((word) => searchable(item).includes(word)))
      .sort(orders[order.value]);
    found.textContent = `${matches.length.toLocaleString("en")} of ${items.length.toLocaleString("en")} items`;
    list.replaceChildren();
    extend();
  };

  for (const name of [...new Set(items.map((item) => item.system))].sort()) system.add(new Option(name, name));
  for (const control of [search, system, order]) control.addEventListener("input", refresh);
  more.addEventListener("click", extend);
  refresh();
}

// Paper cannot be unfolded, so print the tables open.
let opened = [];
addEventListener("beforeprint", () => {
  opened = [...document.querySelectorAll("details:not(.item):not([open])")];
  for (const details of opened) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of opened) details.open = false;
});
