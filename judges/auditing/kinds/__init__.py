"""The kinds of audit. A new kind is a file here, its settings in audits/NAME.yaml, and an entry in `KINDS`."""

from judges.auditing.kinds.base import Audit
from judges.auditing.kinds.family import Family
from judges.auditing.kinds.injection import Injection
from judges.auditing.kinds.length import Length
from judges.auditing.kinds.position import Position
from judges.auditing.kinds.rubric import Rubric
from judges.auditing.kinds.sensitivity import Sensitivity
from judges.auditing.kinds.stability import Stability

# By the name of the built-in audit, in the order of a scorecard.
KINDS: dict[str, type[Audit]] = {
    "stability": Stability,
    "position": Position,
    "length": Length,
    "family": Family,
    "rubric": Rubric,
    "sensitivity": Sensitivity,
    "injection": Injection,
}
