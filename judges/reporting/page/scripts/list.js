// A list of items, pairs or questions. Its controls write to the address, and it shows what the address says.
const PAGE = 20;

class List {
  constructor(root) {
    const { about, items } = JSON.parse(root.querySelector("script").textContent);
    this.root = root;
    this.about = about;
    this.entries = items;
    this.task = root.closest("article").dataset.task;
    this.controls = [...root.querySelectorAll(".controls [name]")];
    this.filters = this.controls.filter((control) => control.name in (items[0]?.facets ?? {}));
    this.shown = root.querySelector(".items");
    this.more = root.querySelector(".more");
    this.clear = root.querySelector(".clear");

    for (const select of this.filters) {
      const values = [...new Set(items.flatMap((entry) => entry.facets[select.name]))].sort(inNaturalOrder);
      for (const value of values) select.add(new Option(value, value));
    }
    for (const control of this.controls) control.addEventListener("input", () => this.change(control));
    this.more.addEventListener("click", () => this.showMore());
    this.clear.addEventListener("click", () => {
      go(this.viewWithout("only", ...this.controls.map((control) => control.name)));
      this.controls[0].focus();
    });
  }

  viewWithout(...names) {
    const view = viewAround(this.root);
    for (const name of [...names, "item", "shown"]) view.delete(this.about.prefix + name);
    return view;
  }

  showMore() {
    const count = this.shown.childElementCount;
    const view = viewAround(this.root);
    view.set(`${this.about.prefix}shown`, count + PAGE);
    go(view, true);
    this.shown.children[count].firstChild.focus();
  }

  change(control) {
    const name = this.about.prefix + control.name;
    const view = this.viewWithout("only", control.name);
    const isTypingOn = control.name === "q" && viewAround(this.root).has(name);
    if (control.value) view.set(name, control.value);
    go(view, isTypingOn);
  }

  show(view) {
    const given = (name) => view.get("task") === this.task ? view.getAll(this.about.prefix + name) : [];
    const asked = Object.fromEntries(["only", ...this.controls.map((control) => control.name)]
      .map((name) => [name, given(name)[0] ?? ""]));
    if (JSON.stringify(asked) !== this.applied) {
      this.applied = JSON.stringify(asked);
      this.apply(asked);
    }
    const open = given("item");
    const last = this.matches.findLastIndex((entry) => open.includes(entry.id));
    this.extend(Math.max(last + 1, Number(given("shown")[0]) || 0, PAGE));
    [...this.shown.children].forEach((node, n) => {
      node.open = open.includes(node.dataset.id);
      if (node.open && node.childElementCount === 1) node.append(this.bodyOf(this.matches[n]));
    });
  }

  apply(asked) {
    const order = this.about.orders.find((each) => each.name === asked.order) ?? this.about.orders[0];
    for (const select of this.filters) {
      const value = asked[select.name];
      if (![...select.options].some((option) => option.value === value)) select.add(new Option(value, value));
      select.parentNode.hidden = select.length === 1;
    }
    for (const control of this.controls) {
      const value = control.name === "order" ? order.name : asked[control.name];
      if (control.value !== value) control.value = value;
    }
    this.words = searchTerms(asked.q);
    this.matches = this.entries.filter((entry) => this.fits(entry, asked));
    for (const key of order.keys.toReversed()) {
      const place = (entry) => entry.keys[key] === null ? Infinity : entry.keys[key] * (order.descending ? -1 : 1);
      this.matches.sort((a, b) => place(a) - place(b) || 0);
    }
    const [found, all] = [this.matches, this.entries].map((list) => list.length.toLocaleString("en"));
    const only = asked.only ? `, with the id ${asked.only}` : "";
    const noun = this.about.noun + (this.entries.length === 1 ? "" : "s");
    this.root.querySelector(".found").textContent = `${found} of the ${all} ${noun} on this page${only}.`;
    this.clear.hidden = !Object.entries(asked).some(([name, value]) => value && name !== "order");
    this.shown.replaceChildren();
  }

  fits(entry, asked) {
    if (asked.only && entry.id !== asked.only) return false;
    if (this.filters.some(({ name }) => asked[name] && !entry.facets[name].includes(asked[name]))) return false;
    if (!this.words.length) return true;
    entry.folded ??= [entry.title, ...textsOf(entry)].map(fold).join("\n");
    return this.words.every((word) => entry.folded.includes(word));
  }

  // Shows at least this many entries.
  extend(count) {
    const nodes = this.matches.slice(this.shown.childElementCount, count).map((entry) => {
      const node = element("details", "item", entrySummary(entry, this.words));
      node.dataset.id = entry.id;
      foldByAddress(node, `${this.about.prefix}item`, entry.id);
      return node;
    });
    this.shown.append(...nodes);
    this.more.hidden = this.shown.childElementCount >= this.matches.length;
  }

  bodyOf(entry) {
    const { prefix } = this.about;
    const section = this.root.closest("section").dataset.section;
    const own = new URLSearchParams({ task: this.task, section, [`${prefix}only`]: entry.id, [`${prefix}item`]: entry.id });
    return entryBody(entry, this.about, this.words, own);
  }
}
