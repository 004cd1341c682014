// The questions. Each kind shows an answer, and takes keys. build.py describes their data.
class Question {
  // `give(answer, isDone)` keeps an answer, and with `isDone` moves on.
  constructor({ name, question }, give) {
    this.give = give;
    this.keys = new Map();
    const legend = element("legend", "", element("b", "", name.replaceAll("_", " ")), " ", question);
    this.root = element("fieldset", "", legend);
    this.root.tabIndex = -1;
  }

  button(label, key, action) {
    const hint = key && key !== label.toLowerCase() ? [" ", element("kbd", "", key)] : [];
    const button = element("button", "", label, ...hint);
    button.type = "button";
    button.addEventListener("click", action);
    if (key) this.keys.set(key, action);
    return button;
  }

  focus() {
    this.root.focus({ preventScroll: true });
  }

  enter(passOver) {
    passOver();
  }
}

function meaningsList(meanings) {
  return element("dl", "", ...meanings.flatMap(([level, meaning]) => [element("dt", "", level), element("dd", "", meaning)]));
}

class Options extends Question {
  constructor(asked, give) {
    super(asked, give);
    this.buttons = new Map(asked.options.map(([answer, key]) => [answer, this.button(`${answer}`, key, () => give(answer, true))]));
    this.root.append(element("div", "options", ...this.buttons.values()), meaningsList(asked.meanings));
  }

  show(answer) {
    for (const [option, button] of this.buttons) button.ariaPressed = option === answer;
  }
}

// A scale with too many points for buttons. A field for numbers would change its value where the reader scrolls.
class TypedNumber extends Question {
  constructor(asked, give) {
    super(asked, give);
    const [low, high] = asked.bounds;
    const wanted = `A whole number from ${low} to ${high}`;
    this.field = Object.assign(element("input", "number"), { inputMode: low < 0 ? "text" : "numeric", size: 4, required: true });
    const typed = () => Number(this.field.value);
    const isValid = () => /^\s*-?\d+\s*$/.test(this.field.value) && low <= typed() && typed() <= high;
    const next = element("button", "", "Next ", element("kbd", "", "Enter"));
    const form = element("form", "options", element("label", "", `${wanted} `, this.field), next);
    this.field.addEventListener("input", () => this.field.setCustomValidity(isValid() ? "" : `${wanted} is needed.`));
    this.field.addEventListener("change", () => isValid() && give(typed(), false));
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      give(typed(), true);
    });
    this.root.append(form, meaningsList(asked.meanings));
  }

  show(answer, isNewItem) {
    if (!isNewItem && answer === null) return;
    this.field.value = answer ?? "";
    this.field.setCustomValidity("");
  }

  focus() {
    this.field.focus({ preventScroll: true });
    this.field.select();
  }
}
