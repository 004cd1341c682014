// One person's work on this page. The browser keeps it, and a saved file is made from it.
const sheet = JSON.parse(document.getElementById("sheet").textContent);
const byId = (id) => document.getElementById(id);

// A browser may refuse to keep anything, as in some private windows. The page then says so.
function recall(storage, name) {
  try {
    return JSON.parse(window[storage].getItem(`judge-panel ${sheet.id} ${name}`));
  } catch {
    return null;
  }
}

function keep(storage, name, value) {
  try {
    window[storage].setItem(`judge-panel ${sheet.id} ${name}`, JSON.stringify(value));
  } catch {
    byId("unkept").hidden = false;
  }
}

class Sitting {
  constructor(rater) {
    this.rater = rater;
    this.key = `of ${rater.toLowerCase()}`;
    // Two people may give one name. This id tells their files apart, so that neither replaces the other.
    const random = [...crypto.getRandomValues(new Uint32Array(2))].map((part) => part.toString(36));
    const id = `${sheet.id}-${random.join("")}`;
    this.kept = { id, rater, changes: 0, saved: 0, place: 0, ratings: {} };
    this.load();
    this.rater = this.kept.rater;
  }

  // Another tab may have changed what is kept.
  load() {
    const kept = recall("localStorage", this.key);
    if (kept && kept.changes >= this.kept.changes) this.kept = kept;
  }

  change(edit) {
    this.load();
    edit(this.kept);
    keep("localStorage", this.key, this.kept);
  }

  rating(place) {
    return this.kept.ratings[place] ?? { answers: [], note: "" };
  }

  rate(place, edit) {
    this.change((kept) => {
      edit(kept.ratings[place] = this.rating(place));
      kept.changes += 1;
      kept.ratings[place].change = kept.changes; // so that an import can take just what is new
    });
  }

  answer(place, number) {
    return this.rating(place).answers[number] ?? null;
  }

  isRated(place) {
    return sheet.questions.every((_, number) => this.answer(place, number) !== null);
  }

  get unfinished() {
    return [...sheet.rows.keys()].filter((place) => !this.isRated(place));
  }

  get isSaved() {
    return this.kept.saved === this.kept.changes;
  }

  // A row of the sheet, filled in. A note goes with the first question that has an answer.
  row(place) {
    const answers = sheet.questions.map(({ name }, number) => [name, this.answer(place, number)]);
    const first = answers.find(([, answer]) => answer !== null);
    const note = this.rating(place).note.trim();
    if (!first && !note) return null;
    const reason = note ? { [sheet.pairs ? "reason" : `${(first ?? answers[0])[0]}_reason`]: note } : {};
    const { task, pairs, disputed } = sheet;
    const origin = { task, pairs, disputed, rater: this.rater, sitting: this.kept.id, change: this.rating(place).change };
    return { rater: this.rater, ...Object.fromEntries(answers), ...reason, ...sheet.rows[place], rating_page: origin };
  }

  // Returns the file's name, or null if there is nothing to save.
  save() {
    this.change((kept) => { kept.saved = kept.changes; });
    const rows = sheet.rows.map((_, place) => this.row(place)).filter(Boolean);
    if (!rows.length) return null;
    rows[0].rating_page.rubric = sheet.rubric;
    const lines = rows.map((row) => `${JSON.stringify(row)}\n`);
    const link = element("a");
    link.href = URL.createObjectURL(new Blob(lines, { type: "application/octet-stream" }));
    link.download = `${[sheet.task, this.rater, this.kept.id.slice(-4)].join("-").replace(/[^\p{L}\p{N}-]+/gu, "_")}.jsonl`;
    link.click();
    return link.download;
  }
}
