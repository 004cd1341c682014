"""Which systems can be compared with each other, and their order."""

from dataclasses import dataclass

from judges.output.frames import Row
from judges.stats.ranking import Standings
from judges.stats.system_scores import Sample, linked_sets


@dataclass(frozen=True)
class Design:
    ranked: list[int]
    linked: list[list[int]]  # the sets within which prompts are allowed for; none where the items have no prompts
    unlinked: list[int]  # scored, but not ranked

    @property
    def unranked_sets(self) -> list[list[int]]:
        return [systems for systems in self.linked if systems != self.ranked]

    @property
    def comparable(self) -> list[list[int]]:
        """The sets within which pairs are tested."""
        return [self.ranked, *self.unranked_sets]


def design_of(of_system: list[Sample], has_prompts: bool) -> Design:
    scored = [system for system, sample in enumerate(of_system) if len(sample.groups)]
    if not has_prompts or len(scored) < 2:
        return Design(scored, [], [])
    linked = linked_sets(of_system)
    largest = max(linked, key=len, default=[])
    ranked = largest if 2 * len(largest) > len(scored) else []
    return Design(ranked, linked, sorted(set(scored) - set(ranked)))


def _score(standings: Standings, system: int) -> float:
    return round(standings.scores[system].value or 0, 10)


def best_first(standings: Standings, systems: list[int], names: list[str]) -> list[int]:
    return sorted(systems, key=lambda system: (-_score(standings, system), names[system]))


def ranks_of(standings: Standings, ranked: list[int]) -> dict[int, int]:
    """The rank of each system, given best first. Systems that tie share the better rank."""
    first_place: dict[float, int] = {}
    return {system: first_place.setdefault(_score(standings, system), place) for place, system in enumerate(ranked, 1)}


def ranking_row(standings: Standings, system: int, name: str, rank: int | None) -> Row:
    """The columns that every ranking starts with."""
    score = standings.scores[system]
    low, high = standings.interval(system)
    return {"system": name, "score": score.value, "ci_low": low, "ci_high": high, "rank": rank, "n": score.n}
