"""Whose votes and which items the results lack, and why."""

from judges.common.errors import count, listed
from judges.scores.answers import Answers
from judges.spec.judge import VOTING
from judges.stats.arrays import Mask
from judges.study.votes import Votes


def whose_sentence(votes: Votes) -> str:
    """It is empty where every member votes."""
    if not votes.waiting:
        return ""
    voters, waiting = listed(votes.voters, most=10), listed(votes.waiting, most=10)
    return f"These results are those of {voters} alone, without {waiting}."


def lacks_sentence(votes: Votes, label: str, row: str, if_it_votes: str) -> str:
    """What a member lacks and what follows from that, for the cause to be added. `row` is what a row is called."""
    lacking, wanted = int(votes.lacking(label).sum()), int(votes.wanted_of(label).sum())
    what = f"{lacking:,} of the {count(wanted, row)}" if lacking else "most scores on a dimension"
    return f"{label} lacks {what}, {'so it has no vote until it has them' if label in votes.waiting else if_it_votes}"


def lacking_votes_sentence(answers: Answers) -> str:
    """Each member that waits, or that was never asked about some of the scored items."""
    sentences = []
    for label in answers.members(*VOTING):
        if label in answers.waiting or answers.never_asked(label).any():
            lacks = lacks_sentence(answers, label, "scored item", "which the scores allow for")
            sentences.append(f"{lacks}: {_why(answers, label, answers.lacking(label))}.")
    return " ".join(sentences)


def limit_sentence(answers: Answers) -> str:
    """It is empty unless a limit, and nothing else, has left items out."""
    left_out, items = int((~answers.due).sum()), len(answers.due)
    if not 0 < left_out <= answers.entry.beyond_limit:
        return ""
    return f"The run was limited, so these results cover {items - left_out:,} of the {items:,} items."


def unasked_sentence(answers: Answers) -> str:
    """It is empty unless items were left out by something other than a limit or an early stop."""
    unasked = ~answers.due & ~answers.stopped
    is_settled = answers.dropped and len(set(answers.system_names).difference(answers.dropped)) < 2
    if not (answers.voters and unasked.sum() > answers.entry.beyond_limit) or is_settled:
        return ""
    how_many = f"{int(unasked.sum()):,} of {count(len(unasked), 'item')}, so the results describe only the others"
    if answers.raters:
        return f"People did not rate {how_many}."
    label = min(answers.panel.first_stage, key=lambda each: answers.answered(each)[unasked].sum())
    return f"The panel was not asked about {how_many}: {_why(answers, label, unasked & ~answers.answered(label))}."


def _why(answers: Answers, label: str, lacking: Mask) -> str:
    """Why a member has no answer for these items."""
    if 2 * (lacking & answers.outdated[label]).sum() > lacking.sum():
        return f"the records of {label} are of other texts, or of another rubric"
    if answers.judges[label].imported:
        return f"the scores that were imported for {label} cover no more"
    failed = answers.failed(label)
    unasked = int((lacking & ~failed).sum())
    causes = []
    if failed.any():
        cause = answers.commonest_cause(label) or "invalid"
        causes.append(f"{count(int(failed.sum()), 'call')} to {label} failed ({cause})")
    if 0 < unasked <= answers.entry.beyond_limit:
        causes.append("the last run was limited")
    elif unasked and (stopped := answers.judges[label].stopped):
        causes.append(f"{label} was stopped ({stopped})")
    elif unasked:
        causes.append("the last run was killed, or they were added after it")
    return ", and ".join(causes)
