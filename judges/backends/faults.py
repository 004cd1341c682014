"""What can go wrong in a call, sorted by what to do about it."""

from judges.backends.base import Request
from judges.spec.causes import Cause


class Fault(Exception):
    """This call failed, and asking again would not help."""

    def __init__(self, cause: Cause, message: str, billed: bool = False, wait: float | None = None) -> None:
        super().__init__(cause, message, billed, wait)  # all of them, so that a Ray worker can send it back
        self.cause = cause
        self.message = message
        self.billed = billed  # whether the provider may charge for it all the same
        self.wait = wait  # the seconds that the server asked for


class Transient(Fault):
    """Worth another try."""


class Permanent(Fault):
    """Every call of this judge would fail alike."""


class Refused(Fault):
    """The server would not take the request. Only an experiment tells whether the item or the judge is at fault."""

    def __init__(self, cause: Cause, message: str, said: str = "", mendable: bool = False) -> None:
        super().__init__(cause, message)
        self.args = (cause, message, said, mendable)
        self.said = said or message  # the server's own words
        self.mendable = mendable  # whether other settings are worth trying


def too_long(request: Request, context: int | None, said: str) -> str:
    """The message for a prompt that does not fit."""
    characters = len(request.text)
    limit = f"the context of {context:,} tokens" if context else "the context"
    return (
        f"the prompt ({characters:,} characters, about {characters // 4:,} tokens) does not fit {limit}: {said}. "
        "Shorten the text, or use a larger context. `context_size` sets Ollama's, and caps an embedded model's."
    )
