"""The audits, arranged for reading: a grid of judges by audits, and each judge's findings with their examples."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os.path import commonprefix

from judges.auditing.finding import Outcome
from judges.auditing.kinds.family import Family
from judges.auditing.pairs import PairFamily
from judges.auditing.scorecard import notes, scorecard_rows
from judges.output.table import Row
from judges.reporting.analysis import Analysis
from judges.study.votes import Votes

KEPT_START = 200  # characters of the start that two texts share
MAX_CHANGE = 2000


@dataclass(frozen=True)
class Scorecards:
    """The judges and the audits with the worst outcomes come first."""

    cards: list[Row]  # a `judge`, its `effects`, and as `notes` the worst finding of each audit, by the audit's name
    audits: list[str]

    @property
    def linked(self) -> list[str]:
        """The ids of the items that the notes name."""
        return [item_id for card in self.cards for note in card["notes"].values() for item_id in note["ids"]]


def scorecards(analysis: Analysis) -> Scorecards:
    cards: list[Row] = []
    by_audit: dict[str, list[Row]] = {}
    for (judge,), own in analysis.frames["findings"].group_by("judge", maintain_order=True):
        worst = [_with_evidence(note, analysis) for note in notes(own)]
        for note in worst:
            by_audit.setdefault(note["audit"], []).append(note)
        worst.sort(key=lambda note: _standing([note]))
        cards.append({"judge": judge, "effects": scorecard_rows(own), "notes": {note["audit"]: note for note in worst}})
    cards.sort(key=lambda card: _standing(card["notes"].values()))
    return Scorecards(cards, sorted(by_audit, key=lambda audit: _standing(by_audit[audit])))


def _standing(found: Iterable[Row]) -> list[int]:
    """Sorts by the number of failures, and then by that of each milder outcome."""
    outcomes = [note["outcome"] for note in found]
    return [-outcomes.count(outcome) for outcome in Outcome]


def _with_evidence(note: Row, analysis: Analysis) -> Row:
    """With its `examples`, the `ids` of the items that show it best, and the `own_systems` of a family audit."""
    judge, audit = note["judge"], note["audit"]
    shown = analysis.examples.filter(judge=judge, audit=audit, dimension=note["dimension"])
    examples = [_split_at_the_change(example) | _reordering(example) for example in shown.to_dicts()]
    own_systems = []
    if any(each.kind is Family and (each.judge, each.audit) == (judge, audit) for each in analysis.findings):
        own_systems = _of_its_family(analysis.answers, judge)
    elif analysis.comparison and audit == PairFamily.name:
        own_systems = _of_its_family(analysis.comparison.preferences, judge)
    return note | {
        "examples": examples,
        "is_reordered_alike": len({(each["order_before"], each["order_after"]) for each in examples}) == 1,
        "ids": shown["item_id"].to_list() or (note["moved_most"].split("; ") if note["moved_most"] else []),
        "own_systems": own_systems,
    }


def _of_its_family(votes: Votes, judge: str) -> list[str]:
    family = votes.judges[judge].judge.known_family
    return [system for system, of_system in votes.families.items() if family and of_system == family]


def _split_at_the_change(example: Row) -> Row:
    """`same` is the end of the start that both texts share, and each text is cut down to what follows it."""
    texts = {side: example[side] or "" for side in ("text_before", "text_after")}
    same = commonprefix(list(texts.values()))  # noqa: RUF071 - these are texts, not paths
    for side, text in texts.items():
        rest = text[len(same) :]
        example[side] = rest if len(rest) <= MAX_CHANGE else f"{rest[:MAX_CHANGE]}…"
    return example | {"same": same if len(same) <= KEPT_START else f"…{same[-KEPT_START:]}"}


def _reordering(example: Row) -> dict[str, Sequence[tuple[str, bool]]]:
    """The lines of the order on each side, each with whether it is the first one that went to another place."""
    before, after = ((example[side] or "").splitlines() for side in ("order_before", "order_after"))
    moved = next((line for line, other in zip(before, after, strict=False) if line != other and line in after), None)
    return {
        "lines_before": [(line, line == moved) for line in before],
        "lines_after": [(line, line == moved) for line in after],
    }
