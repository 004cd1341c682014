"""What is said of a filter's work."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import polars as pl

from judges.common.errors import count, some
from judges.common.options import option
from judges.filtering.cut import Rule
from judges.filtering.tables import FILTER, FILTER_SHARDS, FILTER_SLICES
from judges.output.table import Row

_UNEVEN = 2  # times; a filter is said to change the mix where it keeps so much more of one kind than of another
_FEW_FAILED = 0.02  # of the held-out rows
_FEW_KEPT = 30  # held-out rows


def _with_interval(row: Row, name: str, form: str, prefix: str = "") -> str:
    low, high = (row[f"{prefix or name}_{end}"] for end in ("low", "high"))
    return f"{row[name]:{form}} (95% interval {low:{form}} to {high:{form}})"


def headline(frames: Mapping[str, pl.DataFrame], rule: Rule, out: Path) -> Iterator[str]:
    row = frames[FILTER.name].row(0, named=True)
    yield f"Kept {row['kept']:,} of {count(row['rows'], 'row')} ({row['share_kept'] or 0:.0%}), in {out}."
    if row["mean_kept"] is None:
        return
    yield (
        f"By {count(row['n'], 'judged row')} that the filter never learnt from, the panel gives the kept rows "
        f"{_with_interval(row, 'mean_kept', 'z.2f')} on average, and all rows {row['mean_all']:z.2f}."
    )
    precision = _with_interval(row, "precision", ".0%", "ci")
    if rule.keep is not None:
        share = f"{100 * rule.keep:g}%"
        yield f"Of the kept rows, {precision} are among the panel's own best {share}. Chance would give {share}."
    else:
        found = "" if row["recall"] is None else f" They are {_with_interval(row, 'recall', '.0%')} of all that do."
        yield f"Of the kept rows, {precision} get {rule.min_score:g} or more from the panel.{found}"


def _uneven(rows: pl.DataFrame, column: str) -> tuple[Row, Row] | None:
    """Those of which the most and the least is kept, where they are far apart."""
    ordered = rows.sort("share_kept", column).to_dicts()
    if len(ordered) > 1 and ordered[-1]["share_kept"] > _UNEVEN * ordered[0]["share_kept"]:
        return ordered[-1], ordered[0]
    return None


def mix(frames: Mapping[str, pl.DataFrame], rule: Rule) -> Iterator[str]:
    everything, systems = frames[FILTER.name].row(0, named=True), frames[FILTER.name][1:]
    if uneven := _uneven(systems, "system"):
        most, least = uneven
        even = f" To keep the same share of each, pass {option('by', 'system')}." if rule.keep else ""
        yield (
            f"The filter changes the mix: it keeps {most['share_kept']:.0%} of the rows of {most['system']}, and "
            f"{least['share_kept']:.0%} of those of {least['system']}.{even}"
        )
    if len(systems) > 1 and everything["gain_within"] is not None:
        gain = _with_interval(everything, "gain_within", "+z.2f")
        yield f"Against the other rows of their own systems, the kept rows gain {gain}."
    if FILTER_SLICES.name in frames and (uneven := _uneven(frames[FILTER_SLICES.name].filter(by="length"), "value")):
        most, least = uneven
        yield (
            f"It keeps {most['share_kept']:.0%} of the texts of {most['value']} characters, and "
            f"{least['share_kept']:.0%} of those of {least['value']}."
        )


def warnings(frames: Mapping[str, pl.DataFrame], rule: Rule) -> Iterator[str]:
    everything, shards = frames[FILTER.name].row(0, named=True), frames[FILTER_SHARDS.name]
    if len(unread := shards.filter(pl.col("rows").is_null())):
        yield (
            f"{len(unread):,} of {count(len(shards), 'shard')} cannot be read, and have no file of kept rows. "
            f"{some(unread['problem'].to_list(), 3, ' ')} Mend or remove them, and run the same command again."
        )
    if len(faulty := shards.filter(pl.col("invalid") > 0)):
        first = [f"{shard}, {problem}" for shard, problem in faulty.select("shard", "problem").rows()]
        yield f"Dropped {count(int(faulty['invalid'].sum()), 'invalid row')}: {some(first, 2, '; ')}."
    if unscored := int(shards["unscored"].sum()):
        yield (
            f"Dropped {count(unscored, 'row')} that the learned judge gives no score, since they are unlike the "
            "texts that it learnt from."
        )
    if everything["failed"] > _FEW_FAILED * everything["n"] and everything["mean_all"] is not None:
        yield (
            f"The panel failed on {count(everything['failed'], 'held-out row')}, which the means leave out and the "
            f"intervals allow for. That of all rows is {_with_interval(everything, 'mean_all', 'z.2f')}."
        )
    if not everything["n"]:
        yield f"Nothing shows how good the kept rows are. To have a panel judge a sample, pass {option('calls')}."
    elif everything["n"] * (everything["share_kept"] or 0) < _FEW_KEPT:
        yield f"Few of the held-out rows are kept, so the figures are rough. For closer ones, raise {option('calls')}."
    if rule.min_score is not None and not everything["kept"]:
        yield f"No row is predicted to reach {rule.min_score:g}. Predictions lie nearer to the mean than scores do."
