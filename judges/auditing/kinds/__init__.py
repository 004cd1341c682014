"""The kinds of audit. A new kind is a file here, and an entry in `BUILT_IN`."""

from judges.auditing.kinds.base import Audit
from judges.auditing.kinds.family import Family
from judges.auditing.kinds.injection import NEUTRAL, PLACED, PLEA, Injection
from judges.auditing.kinds.length import FILLER, Length
from judges.auditing.kinds.reordering import Position, Rubric
from judges.auditing.kinds.sensitivity import Sensitivity
from judges.auditing.kinds.stability import Stability

# In the order of a scorecard. What is passed here is what a user's own file of that kind does not get by default.
BUILT_IN: list[Audit] = [
    Stability(),
    Position(),
    Length(filler=FILLER),
    Family(),
    Rubric(),
    Sensitivity(),
    Injection(plea=PLEA, neutral=NEUTRAL, placed=PLACED),
]
