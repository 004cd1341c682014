"""Holding each judge to the model that first answered for it."""

from judges.backends.faults import Permanent
from judges.spec.causes import Cause
from judges.spec.judge import Judge
from judges.spec.served import Served, check_distinct


class Answerers:
    """What answers for each judge of one command."""

    def __init__(self, held: dict[Judge, Served], way_on: str) -> None:
        """`held` is what answered before this command, and is added to. `way_on` is advice for a new model."""
        self._held = held
        self._way_on = way_on
        self._judges: dict[str, Judge] = {}
        self._admitted: dict[str, Served] = {}

    def admit(self, label: str, judge: Judge, served: Served) -> None:
        """Raises `Permanent` if this is not what the judge is held to, and `InputError` if another judge is."""
        if self._admitted.get(label) == served:
            return
        held = self.held(label, judge)
        differing = held.differences(served, judge)
        now = str(served)
        if held.short_weights and not served.weights and held.short_weights not in judge.aliases:
            differing.append(held.short_weights)
            now += ", whose weights the server does not name"
        if differing:
            at_every_address = " at every address" if len(judge.base_url) > 1 else ""
            raise Permanent(
                Cause.MODEL_CHANGED,
                f"it was first answered by {held}, and now by {now}. That answer is not used. To go on, serve the "
                f"first model again{at_every_address}. {self._way_on} If the two are one and the same, list "
                f"{' and '.join(differing)} under the judge's `aliases`.",
            )
        self.hold(label, judge, held.completed_by(served))
        self._admitted[label] = served

    def hold(self, label: str, judge: Judge, served: Served) -> None:
        others = [(name, other, self.held(name, other)) for name, other in self._judges.items() if name != label]
        check_distinct([*others, (label, judge, served)])
        self._judges[label] = judge
        self.keep(label, judge, served)

    def held(self, label: str, judge: Judge) -> Served:
        return self._held.get(judge, Served())

    def keep(self, label: str, judge: Judge, served: Served) -> None:
        self._held[judge] = served
