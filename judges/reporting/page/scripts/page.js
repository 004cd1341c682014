// Starting the page, following its links, and printing it.
for (const root of document.querySelectorAll(".browser")) {
  const list = new List(root);
  viewers.push((view) => list.show(view));
}
document.querySelectorAll("table").forEach(allowWrapping);
document.querySelectorAll("table[id]").forEach(gatherNames);
document.querySelectorAll("table[id]").forEach(sortByAddress);
for (const details of document.querySelectorAll("details[data-open]")) {
  foldByAddress(details, "open", details.dataset.open);
  viewers.push((view) => { details.open = view.getAll("open").includes(details.dataset.open); });
}

const fitTables = () => document.querySelectorAll("table").forEach(fitToWindow);
viewers.push(fitTables);
addEventListener("resize", fitTables);

// Scrolls to the section that the address names, or to what it names or unfolds there, and lets Tab go on from there.
function reveal(wholeSection = false) {
  const view = currentView();
  const name = view.get("section") ?? "summary";
  const section = document.getElementById(view.has("task") ? `${view.get("task")}/${name}` : name);
  if (!section) return;
  const named = [...section.querySelectorAll("[id]")].find((node) => node.id === view.get("at"));
  const unfolded = section.querySelector(".item[open] > summary, [data-open][open] > summary");
  const place = wholeSection ? section : named ?? unfolded ?? section;
  place.focus({ preventScroll: true });
  place.scrollIntoView();
}

addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const view = new URLSearchParams(link.hash.slice(1));
  for (const order of currentView().getAll("sort")) view.append("sort", order);
  const isNavigation = link.closest("nav") !== null;
  go(isNavigation && view.has("task") ? viewAt(view.get("task"), view.get("section")) : view);
  reveal(isNavigation);
});

// On Back and Forward, the browser itself returns to the place. An address that was pasted in has none yet.
function arrive() {
  render();
  if (history.state?.visited) return;
  history.replaceState({ visited: true }, "");
  reveal();
}
addEventListener("popstate", arrive);
arrive();

// The navigation marks the section at the top of the window.
const atTheTop = new IntersectionObserver((changes) => {
  for (const { target } of changes.filter((change) => change.isIntersecting)) {
    const nav = target.closest("article").querySelector("nav");
    for (const link of nav.children) {
      const isHere = new URLSearchParams(link.hash.slice(1)).get("section") === target.dataset.section;
      link.ariaCurrent = isHere ? "location" : null;
      if (isHere) nav.scrollLeft = link.offsetLeft - nav.clientWidth / 2;
    }
  }
}, { rootMargin: "-15% 0px -84% 0px" });
for (const section of document.querySelectorAll("article > section")) atTheTop.observe(section);

// Paper cannot be unfolded, so the tables are printed open.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details[data-open]:has(table)")) details.open = true;
  document.querySelectorAll("table").forEach(fitToPaper);
});
addEventListener("afterprint", render);
