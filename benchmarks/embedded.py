"""How well embedded judges agree with people and with o3-mini:  python -m benchmarks.embedded DATA WORK PART...

The parts are `fables`, `precision`, `batches`, `audit`, `spans` and `exams`. They take
hours on a small CPU, so their records are kept in studies under WORK, and a part that was stopped goes on where it was.
"""

import itertools
import sys
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import bootstrap, spearmanr

import judges
from judges.exams.asking import LETTER_TOKENS

BEST = "HuggingFaceTB/SmolLM3-3B"
TUNING, REPORTING = range(100), range(300, 600)  # rows of MLQE-PE
PROMPTS = 20


def judge(model, precision="int8", **settings):
    return {"model": f"local/{model}", "precision": precision, "scores_only": True, "probabilities": True} | settings


def study_of(work, name, model):
    return Path(work, name, model.rpartition("/")[2])


def translations(data, rows):
    table = pl.read_csv(Path(data, "mlqe-pe-roen", "test20.csv"))[rows.start : rows.stop]
    return table.select(pl.col("index").cast(pl.String).alias("item_id"), "source", "translation", "z_mean")


def real_fables(data, prompts):
    """The first prompts of the file. A prompt's fables are put together, so that the prompt is read once."""
    rows = pl.read_ndjson(Path(data, "tinyfabulist", "tf1_samples.jsonl"))
    return pl.concat(rows.partition_by("prompt", maintain_order=True)[:prompts])


def scores(entries, task, rows, study=None):
    scored = judges.Panel(entries, aggregate="expected").score(task, rows, study=study)
    assert scored["votes"].to_list() == [len(entries)] * len(rows), scored["failure"].drop_nulls().head(1)
    return scored["overall"].to_numpy()


def rho(first, second):
    return spearmanr(first, second).statistic


def with_interval(statistic, *columns):
    found = bootstrap(columns, statistic, paired=True, vectorized=False, n_resamples=2000, rng=0)
    return "{:.3f} ({:.3f} to {:.3f})".format(statistic(*columns), *found.confidence_interval)


def precision(data, work):
    rows = translations(data, REPORTING)
    human = rows["z_mean"].to_numpy()
    eight = scores([judge(BEST)], "translation", rows, work / "translations")
    full = scores([judge(BEST, "full")], "translation", rows, work / "translations-full")
    print(f"rho with people: full {rho(full, human):.3f}, int8 {rho(eight, human):.3f}")
    print("int8 less full:", with_interval(lambda a, b, z: rho(a, z) - rho(b, z), eight, full, human))
    gaps = np.abs(eight - full)
    print(f"an item's score moves by {gaps.mean():.3f} on average, and at most {gaps.max():.3f}")


def fables(data, work):
    rows = real_fables(data, PROMPTS)
    baseline = pl.read_ndjson(Path(data, "tinyfabulist", "tf1_generation_o3-mini.jsonl")).unnest("scores")
    baseline = baseline.select("item_id", o3=pl.mean_horizontal(judges.Task.load("tf1").scales))
    for name in (member.model.removeprefix("local/") for member in judges.Panel.load("embedded").judges):
        found = scores([judge(name)], "tf1", rows, work / "fables")
        both = rows.with_columns(ours=found).join(baseline, on="item_id", validate="1:1")
        systems = both.group_by("generator_model").agg(pl.mean("ours", "o3"))
        by_item = with_interval(rho, both["ours"].to_numpy(), both["o3"].to_numpy())
        print(f"{name}: {len(systems)} systems {rho(systems['ours'], systems['o3']):.3f}; {len(both)} items {by_item}")


def batches(data, work):
    """Items one at a time, against their scores from batches of 16."""
    rows = translations(data, TUNING)
    together = scores([judge(BEST)], "translation", rows, work / "tuning")[::-8]
    alone = scores([judge(BEST, concurrency=1)], "translation", rows[::-8])
    print(f"the largest difference in {len(alone)} items: {np.abs(alone - together).max():.4f}")


def audit(data, work):
    """Every audit of the best judge, on the first 100 of the rows that are reported on."""
    rows = translations(data, REPORTING[:100]).drop("z_mean")
    panel = judges.Panel([judge(BEST)], aggregate="expected")
    result = judges.audit("translation", rows, panel=panel, study=work / "translations")
    print(result["findings"].write_csv(), *result.summary, *result.warnings, sep="\n")


def spans(data, work):
    """The task `mqm`, on the 14 systems' translations of every thirteenth segment."""
    table = pl.read_csv(Path(data, "wmt-mqm", "mqm_ted_ende.slice.tsv"), separator="\t", quote_char=None)
    table = table.filter(pl.col("seg_id").is_in(table["seg_id"].unique().sort()[::13].to_list()))
    table = table.sort("seg_id", maintain_order=True)
    judges.import_scores("mqm", table, role="human", study=work / "spans")
    result = judges.run("mqm", judge=judge(BEST), study=work / "spans")
    print(result["calls"].select("reused", "new", "failed").to_dicts(), *result.summary, *result.warnings, sep="\n")
    print(result["measures"].row(0, named=True))
    print(result["error_types"].group_by("by", "severity").agg(pl.sum("errors")).sort("by", "severity"))


def exams(data, work):
    """The best judge on a part of each benchmark, without and with the instruction to answer with one letter."""
    sittings = (
        ("mmlu", Path(data, "mmlu"), {}),
        ("mmlu-redux", Path(data, "mmlu-redux", "questions", "mmlu_virology.csv"), {}),
        ("mmlu-pro", pl.read_ndjson(Path(data, "mmlu-pro", "test_sample.jsonl"))[::7], {"direct": True}),
    )
    entry = {"model": f"local/{BEST}", "precision": "int8"}
    ways = {
        "exams": {"judge": entry},
        "exams-instructed": {"judge": entry | {"max_tokens": LETTER_TOKENS}, "instruct": True},
    }
    for (study, way), (benchmark, questions, options) in itertools.product(ways.items(), sittings):
        result = judges.exam(benchmark, questions, study=work / study, **way, **options)
        print(study, benchmark, result["exam"].write_csv(), *result.summary, *result.warnings, sep="\n", flush=True)


if __name__ == "__main__":
    data, work, *parts = sys.argv[1:]
    known = (fables, precision, batches, audit, spans, exams)
    by_name = {part.__name__: part for part in known}
    for name in parts:
        by_name[name](data, Path(work))
