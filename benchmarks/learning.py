"""Learned judges:  python -m benchmarks.learning DATA WORK READER PART [SET...]

The parts are `agreement`, `plain`, `many`, `honesty`, `audits`, `far` and `speed`. With the reader `accurate` they take
many hours on a small CPU. Features are kept, and records lie under WORK, so a part that was stopped goes on.
"""

import logging
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.stats import pearsonr
from sklearn.feature_extraction.text import HashingVectorizer

import judges
from benchmarks import labelled
from benchmarks.embedded import BEST, judge, study_of
from judges.backends.learned.familiarity import Familiarity
from judges.backends.learned.heads import Predictions, Predictor, Weights
from judges.backends.learned.readers import open_reader, reader_named
from judges.learning.agreement import Agreement
from judges.learning.reading import read_all
from judges.learning.ridge import Design
from judges.learning.training import Training
from judges.stats.arrays import codes
from judges.stats.correlation import rho, rho_within

SETS = ("roen", "fables", "hanna", "summeval", "ragtruth", "mtrag", "ruen")
LABELS, DRAWS = 200, 5


def features(of, rows, reader):
    """They are kept, so every judge that later scores these rows finds them."""
    return read_all(open_reader(reader_named(reader), of.task, keeps=True), of.task, of.fields(rows))[0]


def drawn(of, size, seed):
    pool = of.part(reported=False)
    return [pool[place] for place in sorted(np.random.default_rng(seed).permutation(len(pool))[:size])]


def learnt(of, rows, reader, folder):
    """As a user learns one. Returns the result of `learn`, and the judge."""
    study, out = Path(folder, "study"), Path(folder, "judge")
    labels = of.labels_of(rows)
    judges.import_scores(of.task, labels, items=rows, role="human", name="mean", scale=of.scale, study=study)
    return judges.learn(of.task, out=out, study=study, reader=reader), f"learned/{out}"


def figures(of, rows, scores):
    """Rho, rho within systems, and Pearson's r, each as the mean over the criteria. `scores` has a column for each.

    A criterion that the judge has not learnt counts as 0.
    """
    found = []
    for name in of.criteria:
        ours, theirs = np.asarray(scores[name], dtype=float), of.truth(rows, name)
        both = ~np.isnan(ours + theirs)
        within = rho_within(ours, theirs, of.systems(rows))
        found.append(
            (rho(ours, theirs), within, pearsonr(ours[both], theirs[both]).statistic) if both.any() else [0] * 3
        )
    return np.mean(np.array(found, dtype=float), axis=0)


def scored(of, rows, entry, study=None):
    return judges.Panel([entry], aggregate="expected").score(of.task, rows, study=study)


def on_reported(of, taught_by, reader, rows=None):
    """The figures, and the share of the rows that get no score. It is None if no judge is written."""
    rows = rows or of.part(reported=True)
    with tempfile.TemporaryDirectory() as folder:
        result, name = learnt(of, taught_by, reader, folder)
        if result.status:
            return None
        scores = scored(of, rows, name)
    return [*figures(of, rows, scores), scores["failure"].is_not_null().mean()]


def said(found):
    return "rho {:.3f}, within systems {:.3f}, Pearson {:.3f}".format(*found)


def agreement(name, of, work, reader, rows=None):
    """Labels are drawn from the part for tuning."""
    rows = rows or of.part(reported=True)
    features(of, rows, reader)
    draws = [on_reported(of, drawn(of, LABELS, seed), reader, rows) for seed in range(DRAWS)]
    found = np.array([draw for draw in draws if draw])
    by_length = figures(of, rows, dict.fromkeys(of.criteria, of.lengths(rows)))[0]
    print(f"{name}: {len(found)} of {DRAWS} judges written; {len(rows)} rows; length alone has rho {by_length:.3f}")
    if len(found):
        spread = f"from {found[:, 0].min():.3f} to {found[:, 0].max():.3f}"
        print(f"  {said(found.mean(axis=0))}; rho {spread}; {found[:, 3].mean():.1%} unscored")


def plain(name, of, work, reader):
    """A learned judge beside the model of `accurate` as an ordinary judge, on a sample of the reported rows."""
    rows = of.sample()
    agreement(name, of, work, reader, rows)
    print(f"  plain: {said(figures(of, rows, scored(of, rows, judge(BEST), study_of(work, name, BEST))))}")


def many(name, of, work, reader):
    """`roen-train` with ever more labels, or `fables` with 800: all the rows but 20 of the reported prompts'."""
    rows = of.part(reported=True)
    features(of, rows, reader)
    if name == "roen-train":
        for size in (500, 2000, 7000):
            found = on_reported(of, of.part(reported=False)[:size], reader)
            print(f"{size} labels: {f'{said(found)}; {found[3]:.1%} unscored' if found else 'no judge'}", flush=True)
        return
    found = []
    for seed in range(3 * DRAWS):  # each has few rows to test on
        prompts = np.random.default_rng(seed).permutation(list(dict.fromkeys(row["prompt"] for row in rows)))[:20]
        tested = [row for row in rows if row["prompt"] in prompts]
        with tempfile.TemporaryDirectory() as folder:
            _, entry = learnt(of, [row for row in of.rows if row["prompt"] not in prompts], reader, folder)
            found.append(figures(of, tested, scored(of, tested, entry)))
    print(f"{name}, {len(of.rows) - len(tested)} labels: {said(np.mean(found, axis=0))}")


def honesty(name, of, work, reader, runs=40):
    """Whole groups of all the rows are drawn, and the other groups are the fresh items. No copies are read.

    The noise is the same labels, shuffled among the items, or in every other run with each group's kept together.
    """
    read, task = features(of, of.rows, reader), of.task
    groups = of.groups(of.rows)
    labels = {criterion: of.truth(of.rows, criterion) for criterion in of.criteria}
    if name in ("roen", "ruen"):
        labels = {"overall": np.interp(labels["overall"], (-4, 2), task.scale)}
    gaps, covered, promised, written = [], [], [], []

    def fitted(rows, of_rows):
        folds = codes(groups[rows]) % 10
        design = Design(read.of_rows(rows), read.of_rows(rows[:0]), rows[:0])
        training = Training(task, design, of_rows, folds)
        weights = Weights(design.scaling, training.heads(list(labels)), None, None)
        return Agreement(task, training, of_rows, {}, np.ones(len(rows), bool), groups[rows], 0 * rows), weights

    def on_fresh(weights, fresh):
        outputs = Predictor(weights.heads, None).outputs(weights.scaling.of(read.of_rows(fresh)))
        answers = Predictions.of(task, list(labels), outputs, weights.heads.offsets).answers
        return np.array([rho(answers[criterion], labels[criterion][fresh]) or 0 for criterion in labels])

    for seed in range(runs):
        rng = np.random.default_rng(seed)
        order = np.argsort(rng.permutation(groups.max() + 1)[groups], kind="stable")
        rows, doubled = order[:LABELS], order[: 2 * LABELS]
        fresh = np.flatnonzero(~np.isin(groups, groups[rows]))
        stated, weights = fitted(rows, {criterion: labels[criterion][rows] for criterion in labels})
        table, truths = list(map(stated.row, labels)), on_fresh(weights, fresh)
        gaps.append(np.mean([(row["rho"] or 0) - truth for row, truth in zip(table, truths, strict=True)]))
        ends = [(row["ci_low"] or 0, row["ci_high"] or 0) for row in table]
        covered += [low <= truth <= high for (low, high), truth in zip(ends, truths, strict=True)]
        if stated.learnt and len(beyond := np.flatnonzero(~np.isin(groups, groups[doubled]))) >= LABELS:
            _, of_more = fitted(doubled, {criterion: labels[criterion][doubled] for criterion in labels})
            gain = np.mean(on_fresh(of_more, beyond) - on_fresh(weights, beyond))
            promised.append((np.mean([row["rho_doubled"] - row["rho"] for row in table]), gain))
        of_others = np.argsort(rng.permutation(groups.max() + 1)[groups], kind="stable")[-LABELS:]
        noise = of_others if seed % 2 else rng.permutation(of_others)
        if seed % 2:  # within a group the systems come in one order, which is no noise
            noise = noise[np.lexsort((rng.random(LABELS), codes(groups[noise])))]
        written.append(bool(fitted(rows, {criterion: labels[criterion][noise] for criterion in labels})[0].learnt))
    print(f"{name}: stated less fresh {np.mean(gaps):+.3f}, {np.mean(np.abs(gaps)):.3f} either way;", end=" ")
    print(f"intervals hold the fresh figure in {np.mean(covered):.0%}; written from noise in {sum(written)} of {runs}")
    if promised:
        print("  twice the labels were to add {:.3f}, and added {:.3f}".format(*np.mean(promised, axis=0)))


def audits(name, of, work, reader):
    """On rows that it did not learn from."""
    with tempfile.TemporaryDirectory() as folder:
        result, entry = learnt(of, drawn(of, LABELS, 0), reader, folder)
        if result.status:
            return print(f"{name}: no judge")
        rows, sample = of.part(reported=True), 200 if reader == "fast" else 50
        found = judges.audit(
            of.task, rows, judge=entry, only="length,injection", sample=sample, study=work / name / reader
        )
    for (audit,), findings in found["findings"].group_by("audit", maintain_order=True):
        worst = findings.sort("effect").row(-1, named=True)
        outcomes = dict(findings["outcome"].value_counts().rows())
        print(f"{name}, {audit}: {outcomes}; the largest effect is {worst['effect']:+.2f}, on {worst['dimension']}")


def far(name, of, work, reader):
    """The share of each set's reported rows that a judge of this set refuses, where the tasks are the same."""
    taught_by = drawn(of, LABELS, 0)
    folds = of.groups(taught_by) % 10
    familiarity = Familiarity.of(of.task, of.fields(taught_by), folds)
    texts = {"its own": of.fields(of.part(reported=True))}
    if of.task.name == "translation":
        for row in labelled.lines(Path(sys.argv[1], "mlqe-pe-more/items.jsonl")):
            texts.setdefault(row["pair"], []).append(row)
    if name == "fables":
        translated = labelled.lines(Path(sys.argv[1], "tinyfabulist/tf3_standin_samples.jsonl"))
        texts["Romanian"] = [{"prompt": taught_by[0]["prompt"], "fable": row["fable"]} for row in translated]
    for kind, items in texts.items():
        print(f"{name}, {kind}: {np.mean([bool(field) for field in familiarity.doubts(of.task, items)]):.1%}")


def _per_second(work, size):
    start = time.perf_counter()
    work()
    return size / (time.perf_counter() - start)


def speed(name, of, work, reader):
    """In turns. A model is loaded before it is timed, and its texts are made new, so that no kept features serve."""
    with tempfile.TemporaryDirectory() as folder:
        _, entry = learnt(of, drawn(of, LABELS, 0), reader, folder)
        rows = of.part(reported=True)
        if reader == "fast":
            return _fast_speed(name, of, rows, entry)
        size = 48 if of.task.name == "translation" else 10
        new = [row | {of.task.judged: f"{row[of.task.judged]} {time.time_ns() % 1000}"} for row in rows[: 3 * size]]
        with judges.Panel([entry]) as learned, judges.Panel([judge(BEST)]) as ordinary:
            for panel in (learned, ordinary):
                panel.score(of.task, new[:1])
            for turn in (1, 2):
                part = new[turn * size : (turn + 1) * size]
                ours, theirs = (
                    _per_second(lambda p=p, part=part: p.score(of.task, part), size) for p in (learned, ordinary)
                )
                print(f"{name}: {ours:.2f} items a second, against {theirs:.2f}: {ours / theirs:.2f} times", flush=True)


def _fast_speed(name, of, rows, entry):
    fields, reader = of.fields(rows), open_reader(reader_named("fast"), of.task)
    texts = [each[of.task.judged] for each in fields]
    whole = ["\n".join(each[block.field] for block in of.task.blocks) for each in fields]
    with judges.Panel([entry]) as panel:
        ways = {
            "fast": lambda: read_all(reader, of.task, fields),
            "HashingVectorizer, words and pairs": lambda: HashingVectorizer(ngram_range=(1, 2)).transform(texts),
            "the same, with the context too": lambda: HashingVectorizer(ngram_range=(1, 2)).transform(whole),
            "words alone": lambda: HashingVectorizer().transform(texts),
            "words alone, with the context too": lambda: HashingVectorizer().transform(whole),
            "Panel.score": lambda: panel.score(of.task, rows),
        }
        rates = np.max([[_per_second(work, len(rows)) for work in ways.values()] for _ in range(5)], axis=0)
    for way, rate in zip(ways, rates, strict=True):
        print(f"{name}, {way}: {rate:,.0f} texts a second; `fast` reads {rates[0] / rate:.1f} times as many")


if __name__ == "__main__":
    data, work, reader, part, *names = sys.argv[1:]
    logging.getLogger("judges").setLevel(logging.ERROR)
    parts = {each.__name__: each for each in (agreement, plain, many, honesty, audits, far, speed)}
    for name in names or SETS:
        parts[part](name, labelled.load(data, name), Path(work), reader)
        sys.stdout.flush()
