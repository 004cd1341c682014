// Marking errors. Their places are counted in characters, as Python counts them.
const judgedText = () => document.querySelector("#blocks .judged");
const characters = (text) => Array.from(text).length;

function placesOf(words, text) {
  const places = [];
  for (let at = text.indexOf(words); words && at >= 0; at = text.indexOf(words, at + 1)) places.push(at);
  return places;
}

function underline(node, errors) {
  const letters = Array.from(node.textContent);
  const placed = errors.filter((error) => error.span);
  const cuts = [...new Set([0, letters.length, ...placed.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
  node.replaceChildren(...cuts.slice(1).map((end, n) => {
    const piece = letters.slice(cuts[n], end).join("");
    return placed.some((error) => error.start < end && cuts[n] < error.end) ? element("mark", "", piece) : piece;
  }));
}

function choiceOf(kinds) {
  return element("select", "", ...kinds.map(([name]) => new Option(name, name)));
}

class Errors extends Question {
  constructor(asked, give) {
    super(asked, give);
    this.words = Object.assign(element("input"), { autocomplete: "off", autocapitalize: "off", dir: "auto" });
    this.place = element("select");
    this.category = choiceOf(asked.categories);
    this.severity = choiceOf(asked.severities);
    this.list = element("ul");
    this.done = this.button("No error", "n", () => this.words.value ? this.words.focus() : give(this.errors, true));
    this.keys.set("w", () => this.words.focus());
    const form = element("form", "marking",
      element("label", "wide", "Select the words in the text, or type them. Leave this empty if something is missing. ",
        element("kbd", "", "w"), this.words),
      element("label", "wide", "Which of their places", this.place),
      element("label", "", "Category", this.category),
      element("label", "", "Severity", this.severity),
      element("button", "", "Mark ", element("kbd", "", "Enter")));
    const meanings = meaningsList([...asked.severities, ...asked.categories].filter(([, meaning]) => meaning));
    const explained = meanings.children.length ? [element("details", "", element("summary", "", "What they mean"), meanings)] : [];
    this.root.append(form, this.list, element("div", "options", this.done), ...explained);

    this.words.addEventListener("input", () => this.findWords());
    document.addEventListener("selectionchange", () => this.takeSelection());
    form.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !event.target.matches("select")) return;
      event.preventDefault();
      form.requestSubmit();
    });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.mark();
    });
  }

  takeSelection() {
    const [text, selection] = [judgedText(), getSelection()];
    if (selection.isCollapsed || !text?.contains(selection.anchorNode)) return;
    const range = selection.getRangeAt(0);
    const offset = (node, at) => {
      const before = new Range();
      before.setStart(text, 0);
      before.setEnd(node, at);
      return before.toString().length;
    };
    const start = offset(range.startContainer, range.startOffset);
    const selected = text.textContent.slice(start, offset(range.endContainer, range.endOffset));
    this.words.value = selected.trim().replace(/[\r\n]/g, " ");
    this.findWords();
    this.root.dispatchEvent(new Event("focusin"));
    this.place.value = start + selected.length - selected.trimStart().length;
  }

  // A field holds one line, so the text's line breaks count as spaces.
  findWords() {
    const [text, words] = [judgedText().textContent.replace(/[\r\n]/g, " "), this.words.value.trim()];
    const places = placesOf(words, text);
    const around = (at) => `…${text.slice(Math.max(at - 20, 0), at)}[${words}]${text.slice(at + words.length).slice(0, 20)}…`;
    this.place.replaceChildren(...places.map((at) => new Option(around(at), at)));
    this.place.parentNode.hidden = places.length < 2;
    this.words.setCustomValidity(words && !places.length ? "These words are not in the text." : "");
  }

  mark() {
    const [text, at] = [judgedText().textContent, Number(this.place.value)];
    const span = text.slice(at, at + this.words.value.trim().length);
    const start = characters(text.slice(0, at));
    const where = span ? { start, end: start + characters(span) } : {};
    this.words.value = "";
    this.give([...this.errors, { span, category: this.category.value, severity: this.severity.value, ...where }], false);
    this.focus();
  }

  // Words that have been selected wait to be marked.
  enter(passOver) {
    if (this.words.value) this.words.form.requestSubmit();
    else passOver();
  }

  remove(error) {
    this.give(this.errors.filter((other) => other !== error), false);
    this.focus();
  }

  show(answer, isNewItem) {
    this.errors = answer ?? [];
    if (isNewItem) this.words.value = "";
    this.findWords();
    this.list.replaceChildren(...this.errors.map((error) => element("li", "",
      `${error.severity} ${error.category}: `, error.span ? element("q", "", error.span) : "something is missing", " ",
      this.button("Remove", "", () => this.remove(error)))));
    this.done.firstChild.data = this.errors.length ? "No more errors" : "No error";
    this.done.ariaPressed = answer?.length === 0;
  }
}
