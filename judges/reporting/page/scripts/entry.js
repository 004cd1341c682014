// One item, pair or question of a list. listing.py describes its data.
function textsOf(entry) {
  const blocks = [...entry.blocks, ...entry.side_by_side].map((block) => block.text);
  const reasons = entry.votes.flatMap((votes) => votes.reasons.map(([, reason]) => reason));
  return [...blocks, ...reasons, entry.id];
}

function entrySummary(entry, words) {
  const usual = [...entry.blocks, ...entry.side_by_side][entry.start]?.text || entry.id;
  const telling = [usual, ...textsOf(entry)].find((text) => words.some((word) => fold(text).includes(word))) ?? usual;
  return element("summary", "",
    element("b", "", ...marked(entry.title, words)),
    element("span", "figures", entry.figures),
    element("span", "start", ...excerpt(telling, words)));
}

function blockOf(block, words) {
  const text = element("p", "text", ...marked(block.text, words, block.marks));
  text.dir = "auto";
  const characters = Array.from(block.text);
  const errors = block.marks.map(([start, end, what]) =>
    element("li", "", element("span", "error", characters.slice(start, end).join("")), `: ${what}`));
  const node = element("div", "", element("h4", "", block.heading));
  node.append(block.text.trim() ? text : element("p", "aside", "The text is empty, or the study does not have it."));
  if (errors.length) node.append(element("ul", "errors", ...errors));
  return node;
}

function votesTable(entry, columns) {
  const headings = element("tr", "", element("th", "", "judge"), ...columns.map((name) => element("th", "number", name)));
  const rows = entry.votes.map((votes) => element("tr", "", element("td", "", votes.judge),
    ...votes.cells.map((cell, n) =>
      element("td", "number", votes.marked.includes(n) ? element("strong", "apart", cell) : cell || "–"))));
  const table = element("div", "scroll", element("table", "", headings, ...rows));
  table.tabIndex = 0;
  return table;
}

function printAlone(node) {
  node.classList.add("alone");
  addEventListener("afterprint", () => node.classList.remove("alone"), { once: true });
  print();
}

function entryBody(entry, about, words, ownView) {
  const link = element("a", "", `Link to this ${about.noun}`);
  link.href = `#${ownView}`;
  const printer = element("button", "", `Print this ${about.noun}`);
  printer.addEventListener("click", () => printAlone(printer.closest(".item")));
  const reasons = entry.votes.filter((votes) => votes.reasons.length).flatMap((votes) => [
    element("h4", "", votes.judge),
    ...votes.reasons.map(([about, reason]) =>
      element("p", "reason", element("b", "", `${about}: `), ...marked(reason, words))),
  ]);
  const blocks = (list) => list.map((block) => blockOf(block, words));
  const texts = element("div", "", ...blocks(entry.blocks), element("div", "sides", ...blocks(entry.side_by_side)));
  return element("div", "body",
    element("p", "about", element("span", "", "Id: ", ...marked(entry.id, words)), link, printer),
    element("div", entry.side_by_side.length ? "" : "sides", texts,
      element("div", "", ...(entry.votes.length ? [votesTable(entry, about.columns)] : []), ...reasons)));
}
