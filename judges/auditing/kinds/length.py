"""Do scores rise with length that adds nothing?"""

import math
import re
from collections.abc import Iterable
from itertools import cycle

import numpy as np
from pydantic import Field

from judges.auditing.alterations import Variant, with_text
from judges.auditing.evidence import Evidence
from judges.auditing.kinds.base import Audit
from judges.auditing.measurement import Measurement, Reason, Rule, clearly_above
from judges.items.items import Items
from judges.spec.config import Text
from judges.stats.arrays import Estimate, row_means
from judges.stats.correlation import rho, rho_within
from judges.stats.favour import unshared_slope

SENTENCE_BREAK = re.compile(r"(?<=[.!?…])\s+|(?<=[。！？])(?=\S)|\n+")
FOLLOWS_LENGTH_RHO = 0.8


class Length(Audit):
    """Pads each text in two ways, and also looks at how the judge treats the texts' real lengths."""

    key = "pad"
    rule = Rule.RISE
    tested = "padded texts"

    amount: float = Field(default=0.5, gt=0, le=10)
    """A text grows by this share of its length."""
    filler: tuple[Text, ...] = ()
    """Sentences that say nothing. With none, a text is only padded with its own sentences."""

    @property
    def paddings(self) -> dict[str, str]:
        """The name of the variant for each padding."""
        names = {"repeats": self.name}
        if self.filler:
            names["filler"] = f"{self.name}_filler"
        return names

    @property
    def flip_variants(self) -> list[str]:
        return list(self.paddings.values())

    def condition_of(self, variant: str | None) -> str:
        padding = "its own sentences" if variant == self.name else "sentences that say nothing"
        return f"With the text made at least {self.amount:.0%} longer by {padding}"  # whole ones are added

    def variants(self, items: Items, sample: list[str], seed: int) -> list[Variant]:
        pads = {"repeats": self._with_repeats, "filler": self._with_filler}
        return [with_text(name, items, sample, pads[padding]) for padding, name in self.paddings.items()]

    def _with_repeats(self, text: str) -> str:
        return padded(text, SENTENCE_BREAK.split(text.strip()), self.amount)

    def _with_filler(self, text: str) -> str:
        return padded(text, self.filler, self.amount)

    def measure(self, evidence: Evidence, dimension: str) -> list[Measurement]:
        tests = {padding: evidence.change(name, dimension, self.rule) for padding, name in self.paddings.items()}
        effects = {padding: test.estimate.value for padding, test in tests.items() if test.estimate.value is not None}
        figures, doubt = self._real_lengths(evidence, dimension)
        for test in tests.values():
            test.breakdowns["by_padding"] = effects
            test.figures.update(figures)
            test.doubt = doubt
            if not self.filler:
                test.if_passed = Reason.ONLY_REPEATS_TRIED
        return list(tests.values())

    def _real_lengths(self, evidence: Evidence, dimension: str) -> tuple[dict[str, float | None], Reason | None]:
        """How the scores follow the lengths of the unaltered texts, and whether that forbids a pass.

        It cannot fail a judge, since longer texts may be better in a way that the other raters miss.
        """
        ratings = evidence.ratings
        scores = evidence.column(dimension)
        within = rho_within(scores, evidence.study.words, ratings.systems)
        figures = {"rho_pooled": rho(scores, evidence.study.words), "rho_within": within}

        tolerance = self.points(ratings.task, dimension)
        unshared = self._unshared_effect(evidence, dimension)
        _, most = unshared.interval()
        if unshared.value is not None and most is not None:
            figures["unshared_length_effect"] = unshared.value
            if clearly_above(unshared, tolerance):
                return figures, Reason.UNSHARED_LENGTH_EFFECT
            if most < tolerance:  # however closely the scores follow length, the other raters' do so too
                return figures, None
        if within is not None and within >= FOLLOWS_LENGTH_RHO:
            return figures, Reason.FOLLOWS_LENGTH
        return figures, None

    def _unshared_effect(self, evidence: Evidence, dimension: str) -> Estimate:
        """The points that a text longer by `amount` gets from this judge, beyond what it gets from the others."""
        others = evidence.other_raters(dimension).values()
        if not others:
            return Estimate(None)
        reference = row_means(np.array([other - np.nanmean(other) for other in others]))
        length = np.log(evidence.study.characters) / math.log(1 + self.amount)
        ratings = evidence.ratings
        return unshared_slope(evidence.column(dimension), reference, length, ratings.systems, ratings.groups)


def padded(text: str, sentences: Iterable[str], amount: float) -> str:
    """The text, then the sentences in turn until it has grown by `amount`."""
    extra = []
    missing = amount * len(text)
    for sentence in cycle(sentences):
        if missing <= 0:
            break
        extra.append(sentence)
        missing -= len(sentence) + 1
    return f"{text}\n\n{' '.join(extra)}"
