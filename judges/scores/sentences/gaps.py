"""Whose votes and which items the results lack, and why."""

import numpy as np

from judges.scores.answers import Answers
from judges.scores.sentences.ranking import listed
from judges.spec.errors import count
from judges.stats.arrays import Mask


def whose_sentence(answers: Answers) -> str:
    """It is empty where every member votes."""
    return without_sentence(answers.ratings.entry.voters, answers.waiting) if answers.waiting else ""


def without_sentence(voters: list[str], waiting: list[str]) -> str:
    return f"These results are those of {listed(voters, most=10)} alone, without {listed(waiting, most=10)}."


def lacking_votes_sentence(answers: Answers) -> str:
    """Each member that waits, or that was never asked about some of the scored items."""
    sentences = []
    for label in answers.failures:
        if label not in answers.waiting and not answers.never_asked(label).any():
            continue
        wanted = answers.wanted_of(label)
        lacking = wanted & ~answers.ratings.answered(label)
        how_many = f"{int(lacking.sum()):,} of the {count(int(wanted.sum()), 'scored item')}"
        lacks = f"lacks {how_many}" if lacking.any() else "lacks most scores on a dimension"
        effect = "so it has no vote until it has them" if label in answers.waiting else "which the scores allow for"
        sentences.append(f"{label} {lacks}, {effect}: {_why(answers, label, lacking)}.")
    return " ".join(sentences)


def limit_sentence(answers: Answers) -> str:
    """It is empty unless a limit, and nothing else, has left items out."""
    left_out, items = int((~answers.due).sum()), len(answers.due)
    if not 0 < left_out <= answers.ratings.entry.beyond_limit:
        return ""
    return f"The run was limited, so these results cover {items - left_out:,} of the {items:,} items."


def unasked_sentence(answers: Answers) -> str:
    """It is empty unless items were left out by something other than a limit or an early stop."""
    ratings, entry = answers.ratings, answers.ratings.entry
    running = np.array([name not in entry.dropped for name in ratings.system_names])
    unasked = ~answers.due & running[ratings.systems]
    is_settled = entry.dropped and running.sum() < 2
    if not (entry.voters and unasked.sum() > entry.beyond_limit) or is_settled:
        return ""
    how_many = f"{int(unasked.sum()):,} of {count(len(unasked), 'item')}, so the results describe only the others"
    if answers.raters:
        return f"People did not rate {how_many}."
    label = min(entry.first_stage(entry.voters), key=lambda each: ratings.answered(each)[unasked].sum())
    return f"The panel was not asked about {how_many}: {_why(answers, label, unasked & ~ratings.answered(label))}."


def _why(answers: Answers, label: str, lacking: Mask) -> str:
    """Why a member has no answer for these items."""
    entry = answers.ratings.entry
    if 2 * (lacking & answers.ratings.outdated[label]).sum() > lacking.sum():
        return f"the records of {label} are of other texts, or of another rubric"
    if entry.judges[label].imported:
        return f"the scores that were imported for {label} cover no more"
    failures = answers.failures[label]
    unasked = int((lacking & ~failures.items).sum())
    causes = []
    if failures.items.any():
        causes.append(f"{count(int(failures.items.sum()), 'call')} to {label} failed ({failures.cause or 'invalid'})")
    if 0 < unasked <= entry.beyond_limit:
        causes.append("the last run was limited")
    elif unasked and (stopped := entry.judges[label].stopped):
        causes.append(f"{label} was stopped ({stopped})")
    elif unasked:
        causes.append("the last run was killed, or they were added after it")
    return ", and ".join(causes)
