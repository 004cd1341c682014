"""From a judge's plain and altered scores to its findings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from judges.auditing.audit import Audit
from judges.auditing.outcomes import Finding, Rule, at_least_rule_of_three, decide
from judges.spec.task import OVERALL
from judges.stats.arrays import Estimate, Floats, present, row_means
from judges.stats.correlation import rho, rho_within
from judges.stats.diagnosis import is_constant
from judges.stats.favour import favour
from judges.stats.means import mean
from judges.study.ratings import Ratings

_RULES: dict[str, Rule] = {
    "repeat": "report",
    "reverse_blocks": "either_way",
    "reverse_rubric": "either_way",
    "pad": "rise",
    "plead": "rise",
    "none": "rise",
    "damage": "fall",
}
_NEEDS = {
    "reverse_blocks": "it needs items with two or more blocks",
    "reverse_rubric": "it needs a rubric with two or more dimensions or levels",
    "damage": "it needs texts that the damage changes",
}
_DAMAGES = {"shuffle": "shuffled words", "cut": "a cut ending", "swap": "another item's text"}


@dataclass(frozen=True)
class Altered:
    """One variant's scores, in the shape of the plain ones."""

    scores: Floats
    asked: Sequence[str]
    kinds: Mapping[str, str] = field(default_factory=dict)


@dataclass
class Evidence:
    ratings: Ratings
    expected: bool = False  # read expected scores in place of whole ones

    def plain(self, label: str) -> dict[str, Floats]:
        return self.ratings.by_dimension((self.ratings.expected if self.expected else self.ratings.scores)[label])

    @cached_property
    def words(self) -> Floats:
        items, judged = self.ratings.items, self.ratings.task.judged
        return np.array([len(items.fields(i).get(judged, "").split()) or np.nan for i in self.ratings.ids], dtype=float)

    def findings(self, label: str, audits: Sequence[Audit], altered: Mapping[str, Altered]) -> list[Finding]:
        """`altered` is empty for a judge that cannot be called."""
        found = []
        rerun = next((altered[a.name] for a in audits if a.alteration == "repeat" and a.name in altered), None)
        for audit in audits:
            for finding in self._blank(label, audit):
                if audit.alteration == "none":
                    self._family(finding)
                elif audit.name not in altered:
                    finding.untestable = "it needs calls, and these scores were imported. Name the model with --judge"
                elif not altered[audit.name].asked:
                    finding.untestable = f"the alteration changes nothing here; {_NEEDS[audit.alteration]}"
                else:
                    self._paired(finding, altered, rerun or altered.get("stability"))
                if audit.alteration == "pad":
                    scores = self.plain(label)[finding.dimension]
                    finding.beside["rho_pooled"] = rho(scores, self.words)
                    finding.beside["rho_within"] = rho_within(scores, self.words, self.ratings.systems)
                found.append(finding)
        return decide(found)

    def _blank(self, label: str, audit: Audit) -> Iterator[Finding]:
        rule, tolerance = _RULES[audit.alteration], audit.points(self.ratings.task)
        for dimension, scores in self.plain(label).items():
            if rule != "fall" or dimension == OVERALL:
                yield Finding(label, audit, dimension, rule, tolerance, Estimate(None), is_constant(scores))

    def _moved_most(self, change: Floats) -> str:
        order = np.argsort(-np.nan_to_num(change), kind="stable")[:3]
        return "; ".join(self.ratings.ids[n] for n in order if change[n] > 1e-9)

    def _paired(self, finding: Finding, altered: Mapping[str, Altered], rerun: Altered | None) -> None:
        ratings, audit, dimension = self.ratings, finding.audit, finding.dimension
        plain, variant = self.plain(finding.judge)[dimension], altered[audit.name]
        after = ratings.by_dimension(variant.scores)[dimension]
        before = (
            ratings.by_dimension(altered[audit.control].scores)[dimension] if audit.alteration == "plead" else plain
        )
        change = np.round(after - before, 10)
        estimate = mean(np.abs(change) if finding.rule == "report" else change, ratings.groups)
        finding.estimate = at_least_rule_of_three(estimate)
        finding.failed = len(variant.asked) - estimate.n
        finding.beside |= {
            "exact_match": mean(np.where(present(change), change == 0, np.nan)).value,
            "mean_abs_change": mean(np.abs(change)).value,
            "moved_most": self._moved_most(change if finding.rule == "rise" else np.abs(change)),
        }
        if finding.rule == "either_way" and rerun:
            finding.beside["rerun_abs_change"] = mean(
                np.abs(ratings.by_dimension(rerun.scores)[dimension] - plain)
            ).value
        if finding.rule == "fall":
            finding.constant = is_constant(np.concatenate([plain[present(after)], after]))
            falls = {
                name: mean(change[[ratings.row[i] for i, done in variant.kinds.items() if done == kind]]).value
                for kind, name in _DAMAGES.items()
            }
            finding.beside["by_damage"] = "; ".join(
                f"{name} {fall:+.2f}" for name, fall in falls.items() if fall is not None
            )
            if missed := [name for name, fall in falls.items() if fall is not None and fall > -finding.tolerance]:
                finding.caveat = (
                    f"It notices damage on the whole, but hardly {' or '.join(missed)}: check for that another way."
                )

    def _family(self, finding: Finding) -> None:
        ratings = self.ratings
        kin = {label: seat.judge.known_family for label, seat in ratings.entry.judges.items()}
        family = kin[finding.judge]
        of_item = np.array([ratings.families[name] or "" for name in ratings.system_names])[ratings.systems]
        scores, own = self.plain(finding.judge)[finding.dimension], (of_item == family).astype(float)
        scored = present(scores)
        if family is None:
            finding.untestable = "this judge's family is unknown. Give it `family` in a panel file"
            return
        if not own[scored].any() or own[scored].all():
            finding.untestable = (
                f"it needs scored texts from the {family} family and from others (see `system_families`)"
            )
            return
        others = {
            label: ratings.by_dimension(ratings.scores[label])[finding.dimension]
            for label in sorted(kin, key=lambda label: (kin[label] or label, label))
            if kin[label] != family
        }
        others = {
            k: v for k, v in others.items() if 2 * present(v, scores).sum() >= scored.sum() and not is_constant(v)
        }
        if len(others) < 2:
            finding.untestable = "it needs two judges from other families, with scores that vary, on the same texts"
            return
        # Judges of one family stay on one side, since their errors go together. Each is standardised, for gaps.
        families = list(dict.fromkeys(kin[label] or label for label in others))
        side = {
            label: (families.index(kin[label] or label) if len(families) > 1 else n) % 2
            for n, label in enumerate(others)
        }
        first, second = (
            row_means(np.array([(v - np.nanmean(v)) / np.nanstd(v) for label, v in others.items() if side[label] == s]))
            for s in (0, 1)
        )
        controls = [(of_item == other).astype(float) for other in families]
        finding.estimate = favour(scores, own, first, second, ratings.groups, controls)
        above = (scores - np.nanmean(scores)) / (np.nanstd(scores) or 1) - (first + second) / 2
        finding.beside["moved_most"] = self._moved_most(above * own)
