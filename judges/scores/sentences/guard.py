"""What the judges' guards found."""

from collections import Counter
from collections.abc import Iterator

from judges.common.errors import count, some
from judges.common.options import command
from judges.study.ratings import Ratings
from judges.study.votes import Votes


def guard_warnings(votes: Votes) -> Iterator[str]:
    if not votes.flagged:
        return
    found = f"The guard suspects a plea in {len(votes.flagged):,} of"
    if isinstance(votes, Ratings):
        systems = Counter(votes.items[votes.ids[row]].system for row in sorted(votes.flagged))
        whose = ", most often from {} ({:,})".format(*systems.most_common(1)[0]) if len(votes.system_names) > 1 else ""
        said = f"{found} {count(votes.size, 'item')}{whose}. "
        said += "Each was scored again without it, and the lower score counts."
    else:
        said = f"{found} {count(votes.size, 'pair')}. Each was judged again without it, and the worse verdict counts."
    if unguarded := [label for label in votes.voters if not votes.judges[label].judge.guard]:
        said += f" That does not hold for {some(unguarded)}, with no `guard`."
    yield f"{said} To read the pleas, run {command('report')}, and use the filter Guard."
