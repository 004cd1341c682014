// The address holds the view, as in #task=notes&section=items&q=fox&item=7. The page only ever shows what it says.
const viewers = [];
const OF_EVERY_TASK = ["open", "sort"];

function currentView() {
  return new URLSearchParams(location.hash.slice(1));
}

function render() {
  const view = currentView();
  for (const show of viewers) show(view);
}

// Back returns to the view before, unless `replace` is set.
function go(view, replace = false) {
  const address = `#${view}`;
  if (address !== location.hash) history[replace ? "replaceState" : "pushState"]({ visited: true }, "", address);
  render();
}

// The current view, moved to a section of a task. Filters belong to one task, so they are left behind with it.
function viewAt(task, section) {
  const now = currentView();
  const kept = [...now].filter(([name]) => now.get("task") === task || OF_EVERY_TASK.includes(name));
  const rest = kept.filter(([name]) => name !== "task" && name !== "section");
  return new URLSearchParams([["task", task], ["section", section], ...rest]);
}

function viewAround(node) {
  return viewAt(node.closest("article").dataset.task, node.closest("section").dataset.section);
}

// Folding and unfolding adds `value` to the address under `name`, or takes it out.
function foldByAddress(details, name, value) {
  details.querySelector("summary").addEventListener("click", (event) => {
    event.preventDefault();
    const view = viewAround(details);
    view.delete(name, value);
    if (!details.open) view.append(name, value);
    go(view);
  });
}
