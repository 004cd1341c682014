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
  const errors = block.marks.map(({ start, end, what, look }) =>
    element("li", "", underlined(characters.slice(start, end).join(""), look), `: ${what}`));
  const node = element("div", "", element("h4", "", block.heading));
  node.append(block.text.trim() ? text : element("p", "aside", "The text is empty, or the study does not have it."));
  if (errors.length) node.append(element("ul", "errors", ...errors));
  return node;
}

function votesRow(votes) {
  const cells = votes.cells.map((cell, n) =>
    element("td", "number", votes.marked.includes(n) ? element("strong", "apart", cell) : cell === "" ? "–" : cell ?? ""));
  return element("tr", votes.joint ? "joint" : "", element("td", "naming", votes.judge), ...cells);
}

function votesTable(entry, columns) {
  const headings = columns.map((name) => element("th", "number", element("span", "", name)));
  const table = element("table", "votes",
    element("thead", "", element("tr", "", element("th", "naming", "judge"), ...headings)),
    element("tbody", "", ...entry.votes.map(votesRow)));
  allowWrapping(table);
  const box = element("div", "scroll", table);
  box.tabIndex = 0;
  return box;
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
    element("div", entry.side_by_side.length ? "" : "parts", texts,
      element("div", "", ...(entry.votes.length ? [votesTable(entry, about.columns)] : []), ...reasons)));
}
