// Moving through the items, and the keys. This comes after the other scripts, and `element` is from output/page.js.
const KINDS = { options: Options, number: TypedNumber, errors: Errors };
const noun = sheet.pairs ? "pair" : "item";
let sitting = null;
let place = 0; // one beyond the last item is the end
let current = 0; // the question that takes the keys

const questions = sheet.questions.map((asked, number) => {
  const question = new KINDS[asked.kind](asked, (answer, isDone) => give(number, answer, isDone));
  question.root.addEventListener("focusin", () => markCurrent(number));
  return question;
});
byId("questions").append(...questions.map((question) => question.root));

function markCurrent(number) {
  current = number;
  questions.forEach((question, n) => question.root.classList.toggle("current", n === number));
}

// Beside the texts, the questions scroll on their own. Below them, as on a phone, the reader scrolls.
function ask(number) {
  markCurrent(number);
  questions[number].focus();
  if (getComputedStyle(byId("answers")).position === "sticky") questions[number].root.scrollIntoView({ block: "nearest" });
}

function blocksOf(row, side) {
  return sheet.blocks.filter((block) => block.side === side && (block.judged || row[block.field])).flatMap((block) => {
    const text = element("p", block.judged || side ? "text judged" : "text", row[block.field] ?? "");
    text.dir = "auto";
    return [element("h3", "", block.heading), text];
  });
}

function showOnly(part) {
  for (const id of ["start", "work", "end"]) byId(id).hidden = id !== part;
  byId("progress").hidden = part === "start";
  scrollTo(0, 0);
}

function showProgress() {
  const rated = sheet.rows.length - sitting.unfinished.length;
  byId("rated").textContent = `${rated} of ${sheet.rows.length} rated${sitting.isSaved ? "" : ", not yet in a file"}`;
}

function showAnswers(isNewItem) {
  const answers = questions.map((_, number) => sitting.answer(place, number));
  questions.forEach((question, number) => question.show(answers[number], isNewItem));
  if (questions.some((question) => question instanceof Errors)) underline(judgedText(), answers.filter(Array.isArray).flat());
  byId("skip").firstChild.textContent = sitting.isRated(place) ? "Next" : "Skip";
  showProgress();
}

function showEnd() {
  const left = sitting.unfinished.length;
  showOnly("end");
  byId("end").querySelector("h2").textContent =
    left ? `That was the last one. ${left} of ${sheet.rows.length} ${left > 1 ? "are" : "is"} unfinished.` : `Every ${noun} is rated.`;
  byId("resume").hidden = !left;
  byId("saved").textContent = "";
  showProgress();
  byId("finish").focus();
}

function goTo(wanted) {
  place = Math.max(0, Math.min(wanted, sheet.rows.length));
  sitting.change((kept) => { kept.place = place; });
  if (place === sheet.rows.length) return showEnd();
  const row = sheet.rows[place];
  const sides = ["first", "second"].map((side) => element("div", "", ...blocksOf(row, side)));
  byId("place").textContent = `${sheet.pairs ? "Pair" : "Item"} ${place + 1} of ${sheet.rows.length}`;
  byId("blocks").replaceChildren(...blocksOf(row, null), element("div", "sides", ...sides));
  byId("note").value = sitting.rating(place).note;
  byId("back").disabled = place === 0;
  showOnly("work");
  showAnswers(true);
  ask(Math.max(questions.findIndex((_, number) => sitting.answer(place, number) === null), 0));
}

function moveOn() {
  if (current + 1 < questions.length) return ask(current + 1);
  const said = sheet.questions.map(({ name }, number) => {
    const answer = sitting.answer(place, number);
    return `${name.replaceAll("_", " ")} ${Array.isArray(answer) ? `${answer.length} marked` : answer ?? "not answered"}`;
  });
  byId("said").textContent = `Kept for ${noun} ${place + 1}: ${said.join(", ")}.`;
  goTo(place + 1);
}

function moveBack() {
  if (place < sheet.rows.length && current > 0) return ask(current - 1);
  if (place === 0) return;
  goTo(place - 1);
  ask(questions.length - 1);
}

function give(number, answer, isDone) {
  sitting.rate(place, (rating) => { rating.answers[number] = answer; });
  showAnswers(false);
  markCurrent(number);
  if (isDone) moveOn();
}

function save() {
  const name = sitting.save();
  byId("said").textContent = byId("saved").textContent = name ? `Look for ${name} among your downloads.` : "Nothing is rated yet.";
  showProgress();
}

// A tab remembers who is rating. A new one asks again, since a colleague may have taken the seat.
function seat(rater) {
  keep("sessionStorage", "rater", rater);
  sitting = rater && new Sitting(rater);
  if (!sitting) {
    showOnly("start");
    byId("name").value = recall("localStorage", "rater") ?? "";
    byId("name").focus();
    return byId("name").select();
  }
  keep("localStorage", "rater", rater);
  byId("leave").textContent = `Not ${sitting.rater}?`;
  byId("said").textContent = "";
  goTo(sitting.kept.place);
}

function actionOf(event) {
  if (event.ctrlKey || event.metaKey) return event.key.toLowerCase() === "s" && !event.altKey ? save : null;
  if (event.altKey || event.isComposing) return null;
  const isAtEnd = place === sheet.rows.length;
  if (event.key === "Escape" && !isAtEnd) return () => questions[current].root.focus();
  const isTyping = event.target.matches("input, textarea, select");
  const isIdle = event.target.matches("input.number") && !event.target.value && /^(Arrow(Left|Right)|Backspace)$/.test(event.key);
  if (isTyping && !isIdle) return null;
  const moves = { ArrowLeft: () => goTo(place - 1), ArrowRight: () => goTo(place + 1), Backspace: moveBack };
  if (isAtEnd || event.key in moves) return moves[event.key];
  if (event.key === "/") return () => byId("note").focus();
  if (event.key === "Enter") return event.target.matches("button, summary") ? null : () => questions[current].enter(moveOn);
  // Some keyboards need Shift for a digit, so a key counts by its place too.
  const { keys } = questions[current];
  return keys.get(event.key.toLowerCase()) ?? keys.get(event.code.replace("Digit", ""));
}

// The focus is among the questions, and yet it is the text that a reader wants to scroll.
function scrollText(event) {
  const screens = { ArrowUp: -0.15, ArrowDown: 0.15, PageUp: -0.8, PageDown: 0.8, " ": event.shiftKey ? -0.8 : 0.8 };
  if (!(event.key in screens) || !event.target.matches("fieldset, input.number")) return;
  event.preventDefault();
  scrollBy(0, screens[event.key] * innerHeight);
}

addEventListener("keydown", scrollText);
addEventListener("keydown", (event) => {
  const action = sitting && actionOf(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action(); // a key that is held down would rate items that nobody has read
});
addEventListener("storage", () => { // from another tab
  const known = sitting?.kept.changes;
  sitting?.load();
  if (sitting && sitting.kept.changes !== known) goTo(sitting.kept.place);
});
addEventListener("beforeunload", (event) => {
  if (sitting && !sitting.isSaved && !byId("unkept").hidden) event.preventDefault();
});
byId("start").addEventListener("submit", (event) => {
  event.preventDefault();
  seat(byId("name").value.trim());
});
byId("note").addEventListener("input", () => {
  sitting.rate(place, (rating) => { rating.note = byId("note").value; });
  showProgress();
});
const CLICKS = {
  save,
  finish: save,
  leave: () => seat(null),
  back: () => goTo(place - 1),
  last: () => goTo(place - 1),
  skip: () => goTo(place + 1),
  resume: () => goTo(sitting.unfinished[0]),
};
for (const [id, action] of Object.entries(CLICKS)) byId(id).addEventListener("click", action);
seat(recall("sessionStorage", "rater"));
