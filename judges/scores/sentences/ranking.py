"""What the ranking says, how sure that is, and what could make it mislead. Every claim is read from the frames."""

from collections import Counter
from collections.abc import Iterator

import polars as pl

from judges.common.errors import count, listed, some
from judges.common.options import option
from judges.output.table import Row
from judges.scores.answers import Answers
from judges.scores.leads import Doubt
from judges.scores.members import Dependence
from judges.scores.ranking import Ranking
from judges.scores.sentences.leads import (
    clearly_behind,
    doubt_sentences,
    first_place,
    firsts_of,
    tie_sentence,
    unranked_of,
)
from judges.spec.task import OVERALL
from judges.stats.arrays import FEW_GROUPS, MIN_GROUPS, present
from judges.study.ratings import Ratings


def best_sentence(answers: Answers, ranking: Ranking) -> str:
    table = ranking.frames["ranking"]
    ranked = table.drop_nulls("rank").to_dicts()
    if not ranked and ranking.unranked_sets:
        sets = [listed(systems) for systems in ranking.unranked_sets]
        return (
            f"These {len(ranking.unlinked)} systems cannot be ranked, because they share too few prompts outside "
            f"these sets: {some(sets, 3, '; ')}. The pairs within a set are tested."
        )
    if not ranked and ranking.unlinked:
        return (
            f"These {len(ranking.unlinked)} systems cannot be ranked, because they share too few prompts: "
            f"{ranking.shared_prompts:,} of {ranking.prompts:,} were scored for more than one system."
        )
    if not ranked:
        return _why_nothing_is_scored(answers)
    best = ranked[0]
    low, high = answers.task.scale
    score = f"{best['score']:z.2f} on a scale of {low} to {high}"
    if answers.task.with_spans and high == 0:
        score = f"{best['score']:z.2f}, where 0 is no error"
    if best["ci_low"] is not None:
        score += f" (95% interval {best['ci_low']:z.2f} to {best['ci_high']:z.2f})"
    else:
        score += f", from only {count(ranking.groups[best['system']], 'group')}, which is too few to rely on"
    if len(table) == 1:
        return f"There is one system, {best['system']}. It scores {score}."
    if len(ranked) == 1:
        return f"Only {best['system']} has scores, so there is nothing to compare it with. It scores {score}."
    sentence = f"{first_place(table)}, with {score}."
    if unranked := unranked_of(table):
        sentence += f" {listed(unranked)} could not be ranked."
    return sentence


def _why_nothing_is_scored(answers: Answers) -> str:
    scales = list(answers.task.weights)
    unscored = [name for name in scales if not present(answers.item_scores[name].values).any()]
    if len(unscored) == len(scales):
        return "No item has an answer from more than half of the panel, so there is no ranking."
    lacking = listed(unscored, "or") if unscored else "every dimension"
    return (
        f"No item has a score on {lacking} from more than half of the panel. The overall score needs every "
        "dimension, so there is no ranking."
    )


def sure_sentence(answers: Answers, ranking: Ranking, dependence: Dependence | None) -> str:
    table = ranking.frames["ranking"]
    ranked = table.drop_nulls("rank")["system"].to_list()
    if not ranked and ranking.unlinked:
        return "Each score mixes a system's quality with how hard its prompts are. Score them all on the same prompts."
    if len(ranked) < 2:
        return ""
    leads = ranking.frames["pairs"].filter(pl.col("system_b").is_in(ranked), system_a=ranked[0], dimension=OVERALL)
    doubted = leads.drop_nulls("reason")
    if len(firsts := firsts_of(table)) > 1:
        sentences = [tie_sentence(firsts, leads)]
    else:
        sentences = []
        if leads["reason"][0] is None:
            others = "every other system" if len(ranked) == len(table) else "every other ranked system"
            claim = f"Its lead over {others} is beyond chance"
            if len(doubted):
                claim = f"{ranked[0]} is clearly ahead of {listed(clearly_behind(leads))}"
            sentences.append(f"{claim}; the nearest is {leads['difference'][0]:.2f} points behind.")
            sentences += _limits_of_a_lead(ranked[0], ranking, dependence)
        sentences += doubt_sentences(leads, "its lead", "missing answers")
        sentences += _what_would_settle(ranking.frames["neighbours"].row(0, named=True))
    if dropped := answers.dropped:
        sentences.append(f"The early stop dropped {listed(dropped)}.")
        close = [name for name in doubted["system_b"] if name not in dropped]
        if close:
            sentences.append(f"Not separable: {some([ranked[0], *close], 10)}.")
    return " ".join(sentences)


def _limits_of_a_lead(first: str, ranking: Ranking, dependence: Dependence | None) -> Iterator[str]:
    if ranking.prompts_first_lacks:
        yield (
            f"{first} has no item for {count(ranking.prompts_first_lacks, 'prompt')}. If those are missing "
            "because its texts were bad, the lead may not be real."
        )
    if dependence and _other_winners(dependence):
        yield f"The lead holds for this panel only: {_other_winners(dependence)}."


def people_disagree_sentence(ranking: Ranking, corrected: pl.DataFrame | None) -> str:
    """It is empty unless a system's corrected interval lies wholly above that of the panel's first system."""
    if corrected is None or corrected.is_empty():
        return ""
    ranks = ranking.frames["ranking"].select("system", "rank").drop_nulls()
    rows = corrected.filter(dimension=OVERALL).drop_nulls("ci_low").join(ranks, on="system")
    rows = rows.sort("estimate", "system", descending=[True, False])
    firsts = rows.filter(rank=1)
    if firsts.is_empty():
        return ""
    first = firsts.row(0, named=True)
    ahead = rows.filter(pl.col("ci_low") > first["ci_high"])
    if ahead.is_empty():
        return ""
    other = ahead.row(0, named=True)
    return (
        f"The people disagree with the panel: on their scale {other['system']} is clearly ahead of {first['system']}, "
        f"with {other['estimate']:.2f} (95% interval {other['ci_low']:.2f} to {other['ci_high']:.2f}) against "
        f"{first['estimate']:.2f} ({first['ci_low']:.2f} to {first['ci_high']:.2f})."
    )


def _what_would_settle(top_two: Row) -> Iterator[str]:
    if top_two["more_items"]:
        yield (
            f"About {count(top_two['more_items'], 'more item')} per system, on new prompts, would settle the top two "
            f"if the true gap is the observed {top_two['difference']:.2f}, and far more if it is smaller."
        )
    elif top_two["reason"] in (Doubt.CHANCE, Doubt.UNSEEN_OUTLIERS):
        yield "At the gap seen so far, no practical number of items would settle the top two."


def _other_winners(dependence: Dependence) -> str:
    """The changes to the panel that put another system first, as a clause. It is empty if there are none."""
    clauses = []
    if dependence.first_by_other_aggregate:
        clauses.append(
            f"by the {dependence.other_aggregate} of the votes, {dependence.first_by_other_aggregate} is first"
        )
    judges_by_winner: dict[str, list[str]] = {}
    for judge, system in dependence.first_without.items():
        judges_by_winner.setdefault(system, []).append(judge)
    clauses += [f"leaving out {listed(judges, 'or')}, {system} is first" for system, judges in judges_by_winner.items()]
    return "; ".join(clauses)


def ranking_warnings(answers: Answers, ranking: Ranking, dependence: Dependence | None) -> Iterator[str]:
    yield from _missing_warnings(answers, ranking.frames["missing"])
    fewest_groups = min(ranking.groups.values(), default=0)
    if 0 < fewest_groups < MIN_GROUPS:
        yield (
            f"A system with fewer than {MIN_GROUPS} groups has no interval, and one here has {fewest_groups}. "
            "Score more prompts."
        )
    elif 0 < fewest_groups <= FEW_GROUPS and not answers.dropped:
        yield (
            f"Only {fewest_groups} groups for some systems, so the intervals are rough. "
            f"Score more than {FEW_GROUPS} prompts."
        )
    if dropped := answers.dropped:
        yield (
            f"{count(len(dropped), 'system')} stopped early. Scores allow for the groups that each missed, but "
            "intervals and p-values do not allow for the stopping."
        )
    elif ranking.prompts_differ:
        yield (
            "The systems were not all scored on the same prompts. Each score is an estimate of the system's mean over "
            "all of them. That assumes that a hard prompt is as hard for every system, and that no text was left out "
            "for being bad. `raw_score` is the plain mean."
        )
    if ranking.unlinked and ranking.frames["ranking"]["rank"].is_not_null().any():
        yield (
            f"Not ranked, for sharing too few prompts with the other systems: {some(ranking.unlinked)}. "
            "Score them on the same prompts."
        )
    if dependence and dependence.decider:
        judge, share = dependence.decider
        warning = f"The median is the vote of {judge} on {share:.0%} of the answers, so that judge decides the result."
        if _other_winners(dependence):
            warning += f" The winner depends on that: {_other_winners(dependence)}."
        yield f"{warning} With {option('aggregate', 'mean')}, every judge counts."


def empty_texts_warning(ratings: Ratings) -> str:
    systems = Counter(ratings.system_names[system] for system in ratings.systems[ratings.lowest])
    whose = some([f"{texts:,} of {system}" for system, texts in systems.most_common()])
    return f"Empty texts have the lowest answers, and no judge was asked about them: {whose}."


def _missing_warnings(answers: Answers, missing: pl.DataFrame) -> Iterator[str]:
    unscored = missing.filter(pl.col("unscored") > 0).sort("unscored", descending=True, maintain_order=True)
    if len(unscored):
        whose = [
            f"{row['unscored']:,} of {row['scored'] + row['unscored']:,} for {row['system']}"
            for row in unscored.to_dicts()
        ]
        yield (
            f"Unscored items, which lack a whole answer from more than half of the panel: {some(whose)}. "
            "Scores leave them out. Intervals and p-values allow for their being anywhere on the scale."
        )
    if answers.uneven_judges:
        yield (
            f"The systems were scored by different judges: {some(answers.uneven_judges)} missed more of some systems "
            "than of others. Scores allow for leniency where five items have every vote, and intervals and p-values "
            "allow for any value of the missing votes. Fill the gaps to narrow them."
        )
