// Sorting a table by a column. The address has `sort=TABLE/COLUMN/ascending`, or `descending`.
const inNaturalOrder = new Intl.Collator("en", { numeric: true }).compare;
const FIGURE = /^<?(-?[\d,.]+)%?( |$)/;

function figureIn(text) {
  return Number(text.match(FIGURE)[1].replaceAll(",", ""));
}

// Cells with no value come last, whichever way the others go.
function sortedRows(rows, column, sign) {
  const text = (row) => row.cells[column].textContent;
  const blank = rows.filter((row) => ["", "–"].includes(text(row)));
  const filled = rows.filter((row) => !blank.includes(row));
  const areFigures = filled.every((row) => FIGURE.test(text(row)));
  const compare = areFigures ? (a, b) => figureIn(a) - figureIn(b) : inNaturalOrder;
  return [...filled.sort((a, b) => sign * compare(text(a), text(b))), ...blank];
}

function sortByAddress(table) {
  const rows = [...table.tBodies[0].rows];
  const headings = [...table.tHead.rows[0].cells];
  const entryIn = (view) => view.getAll("sort").find((entry) => entry.startsWith(`${table.id}/`));
  let applied;

  for (const heading of headings) {
    heading.firstChild.addEventListener("click", () => {
      const view = viewAround(table);
      const next = { ascending: "descending", descending: null, none: "ascending" }[heading.ariaSort ?? "none"];
      if (entryIn(view)) view.delete("sort", entryIn(view));
      if (next) view.append("sort", `${table.id}/${heading.dataset.column}/${next}`);
      go(view);
    });
  }
  viewers.push((view) => {
    if (entryIn(view) === applied) return;
    applied = entryIn(view);
    const [, name, way] = applied?.split("/") ?? [];
    const column = headings.findIndex((heading) => heading.dataset.column === name);
    const direction = way === "descending" ? way : "ascending";
    headings.forEach((heading, n) => { heading.ariaSort = n === column ? direction : null; });
    table.tBodies[0].append(...(column < 0 ? rows : sortedRows(rows, column, direction === "ascending" ? 1 : -1)));
  });
}
