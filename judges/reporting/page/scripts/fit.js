// Fitting tables to a narrow window, and to paper.
const LONGEST_UNBROKEN = 16; // characters
const PIECE = /[^\s/_:@]{1,20}[\s/_:@]*|[\s/_:@]+/gu;

// A long name may wrap after a separator, as in `org/model_name`, or inside a run that is too long to be a word.
function allowWrapping(table) {
  for (const cell of table.querySelectorAll("td:not(.number), th")) {
    if (cell.textContent.length <= LONGEST_UNBROKEN) continue;
    cell.classList.add("long");
    const holder = cell.firstElementChild ?? cell;
    holder.replaceChildren(...holder.textContent.match(PIECE).flatMap((piece) => [piece, element("wbr")]));
  }
}

// The words before a row's main figure are all part of its name. A tight table shows them in its naming cell.
function gatherNames(table) {
  const headings = [...table.tHead.rows[0].cells];
  const last = headings.findLastIndex((heading) => heading.matches(".naming, .figure"));
  const parts = headings.slice(0, last).filter((heading) => !heading.matches(".naming, .number"));
  if (!parts.length) return;
  for (const row of table.rows) {
    const cells = parts.map((heading) => row.cells[heading.cellIndex]);
    for (const cell of cells) cell.classList.add("gathered");
    const lines = cells.filter((cell) => cell.textContent && cell.matches("td")).map((cell) =>
      `${headings[cell.cellIndex].textContent}: ${cell.textContent.match(PIECE).join("\u200b")}`);
    row.querySelector(".naming").dataset.gathered = lines.join("\n");
  }
}

// A table that is wider than its box is made tight. If that is not enough, it scrolls.
function fitToWindow(table) {
  if (table.fittedTo === innerWidth || !table.checkVisibility()) return;
  table.fittedTo = innerWidth;
  table.classList.remove("tight");
  table.classList.toggle("tight", table.offsetWidth > table.parentNode.offsetWidth + 1);
}

// Paper cannot be scrolled. The style sheet makes the letters as small as a table of this least width needs.
function fitToPaper(table) {
  if (!table.checkVisibility()) return;
  table.classList.add("measured");
  table.style.setProperty("--least-ems", table.offsetWidth / parseFloat(getComputedStyle(table).fontSize));
  table.classList.remove("measured");
}
