"""An answer that is a list of errors, each with a span of the judged text, a category and a severity."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from judges.common.paths import nested
from judges.common.text import fold, well_formed
from judges.spec.answers.base import Answer, Marked, Numeric, as_number
from judges.spec.config import Spec, Text, folded
from judges.spec.spans import places

MAX_ERRORS = 20
_MAX_OCCURRENCE = 20
_MAX_SPAN = 1000  # characters
_WORST_ERRORS = 5  # so many of the gravest severity make a text as bad as they come

Points = Annotated[float, Field(ge=0)]


class Typology(Spec):
    categories: dict[Text, str] = Field(min_length=1)
    """A list of names, or each name with its meaning."""
    severities: dict[Text, Points] = Field(min_length=1)
    """Each severity with its weight, which no judge sees."""
    exceptions: dict[Text, Points] = Field(default_factory=dict)
    """Other weights, each for a `CATEGORY` or for a `SEVERITY CATEGORY`."""

    @field_validator("categories", mode="before")
    @classmethod
    def _listed_or_explained(cls, categories: Any) -> Any:
        if isinstance(categories, list | tuple) and all(isinstance(name, str) for name in categories):
            return dict.fromkeys(categories, "")
        if isinstance(categories, Mapping):
            return {name: meaning or "" for name, meaning in categories.items()}
        return categories

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for names in (self.categories, self.severities):
            if len(set(map(fold, names))) < len(names):
                raise ValueError("give each category and each severity once")
        if not any(self.severities.values()):
            raise ValueError("give at least one severity a weight above 0")
        kinds = {fold(f"{severity} {category}") for severity in self.severities for category in self.categories}
        for exception in self.exceptions:
            if fold(exception) not in kinds | set(map(fold, self.categories)):
                raise ValueError(f"the exception '{exception}' is neither a category, nor a severity and a category")
        return self

    def points(self, category: str, severity: str) -> float:
        exceptions = {fold(name): points for name, points in self.exceptions.items()}
        return exceptions.get(fold(f"{severity} {category}"), exceptions.get(fold(category), self.severities[severity]))


class Errors(Numeric):
    """Its value is minus the sum of the errors' weights. That has no lower limit, so it may lie below `bounds`."""

    key = "errors"
    placeholder = (
        '[{"span": "<the exact words>", "occurrence": <1, or which one if those words recur>, '
        '"category": "<category>", "severity": "<severity>"}, ...]'
    )
    nominal = False
    has_spans = True

    errors: Typology
    """The kinds of error to mark. The answer's value is minus the sum of the marked errors' weights."""
    levels: dict[str, Text] = Field(default_factory=dict)
    """What each severity means."""

    @model_validator(mode="after")
    def _levels_are_severities(self) -> Self:
        if unknown := self.levels.keys() - self.errors.severities.keys():
            raise ValueError(f"the level '{min(unknown)}' is none of the severities")
        return self

    @property
    def allowed(self) -> Sequence[Answer]:
        return [f"{severity} {category}" for severity in self.errors.severities for category in self.errors.categories]

    @property
    def bounds(self) -> tuple[int, int]:
        worst = max(_WORST_ERRORS * max(self.errors.severities.values()), *self.errors.exceptions.values(), 1)
        return -math.ceil(worst), 0

    def as_told(self) -> dict[str, Any]:
        return super().as_told() | {"errors": [self.errors.categories, list(self.errors.severities)]}

    def answer_schema(self) -> dict[str, Any]:
        error = {
            "span": {"type": "string", "maxLength": _MAX_SPAN},
            "occurrence": {"type": "integer", "enum": list(range(1, _MAX_OCCURRENCE + 1))},
            "category": {"type": "string", "enum": list(self.errors.categories)},
            "severity": {"type": "string", "enum": list(self.errors.severities)},
        }
        item = {"type": "object", "properties": error, "required": list(error), "additionalProperties": False}
        return {"type": "array", "items": item, "maxItems": MAX_ERRORS}

    def describe(self) -> str:
        lines = [
            f"(a list of errors, or [] if there is none): {self.question}",
            "  Copy each span from the judged text, as few words as show the error. "
            "Where something is missing from it, the span is empty.",
        ]
        severities = dict.fromkeys(self.errors.severities, "") | self.levels
        for heading, meanings in (("Categories", self.errors.categories), ("Severities", severities)):
            lines.append(f"  {heading}:")
            lines += [f"    {name}: {meaning}" if meaning else f"    {name}" for name, meaning in meanings.items()]
        return "\n".join(lines)

    def as_written(self, answer: Answer) -> Answer:
        assert isinstance(answer, list)
        keys = ("span", "occurrence", "category", "severity")
        return json.dumps([{key: error.get(key, 1) for key in keys} for error in answer], ensure_ascii=False)

    def check(self, value: Any, whole: bool = True) -> Answer:
        """What was marked elsewhere may have categories of its own, or be just the value."""
        value = nested(value)
        if isinstance(value, list):
            return [self._error(entry, strict=whole) for entry in value]
        if not whole and -math.inf < as_number(value) <= 0:
            return as_number(value)
        wanted = "a list of errors" if whole else "a list of errors, or minus the sum of their weights"
        raise ValueError(f"{value!r:.40} is not {wanted}")

    def _error(self, entry: Any, strict: bool) -> Marked:
        if not isinstance(entry, Mapping):
            raise ValueError(f"{entry!r:.40} is not an error with a span, a category and a severity")
        given = folded(entry)
        if "span" not in given or not isinstance(given["span"], str | None):
            raise ValueError("each error needs a span, which is a text")
        category = _named(given.get("category"), self.errors.categories)
        if category is None and (strict or not isinstance(given.get("category"), str)):
            raise ValueError(f"{given.get('category')!r:.40} is none of {', '.join(self.errors.categories)}")
        severity = _named(given.get("severity"), self.errors.severities)
        if severity is None:
            raise ValueError(f"{given.get('severity')!r:.40} is none of {', '.join(self.errors.severities)}")
        error = {
            "span": well_formed(str(given["span"] or "")),
            "category": category or well_formed(given["category"].strip().lower()),
            "severity": severity,
        }
        numbers = ("occurrence",) if strict else ("occurrence", "start", "end")
        return error | {key: int(given[key]) for key in numbers if str(given.get(key)).isdecimal()}

    def placed(self, answer: Answer, text: str) -> Answer:
        """Each error gets its `start` and `end`. One that is listed twice at one place counts once."""
        if not isinstance(answer, list):
            return answer
        errors: list[Marked] = []
        for error in answer:
            start, end = _place(error, text) if error["span"] else (None, None)
            span = "" if start is None else text[start:end]
            found = {"span": span, "category": error["category"], "severity": error["severity"]}
            found |= {"start": start, "end": end}
            if start is None or found not in errors:
                errors.append(found)
        return errors

    def to_number(self, answer: Answer) -> float:
        if not isinstance(answer, list):
            return float(answer)
        return 0.0 - round(sum(self.errors.points(error["category"], error["severity"]) for error in answer), 9)

    def in_reverse(self) -> Self:
        turned = {key: dict(reversed(getattr(self.errors, key).items())) for key in ("categories", "severities")}
        return self.model_copy(update={"errors": self.errors.model_copy(update=turned)})


def _named(given: Any, names: Mapping[str, Any]) -> str | None:
    """`Accuracy / Omission` and `Non-translation!` name `accuracy/omission` and `non-translation`."""
    said = fold("/".join(part.strip() for part in str(given).rstrip("!").split("/")))
    return next((name for name in names if fold(name) in (said, fold(str(given)))), None)


def _place(error: Marked, text: str) -> tuple[int, int]:
    span = error["span"]
    if "start" in error and text[error["start"] : error.get("end")] == span:
        return error["start"], error["start"] + len(span)
    found = places(span, text)
    if not found:
        raise ValueError(
            f"the span {span[:80]!r} is not in the judged text. Copy it exactly, or leave it empty for an omission"
        )
    if len(found) == 1:
        return found[0]
    if not 1 <= error.get("occurrence", 0) <= len(found):
        raise ValueError(
            f"the span {span[:80]!r} occurs {len(found)} times. Give its occurrence, from 1 to {len(found)}"
        )
    return found[error["occurrence"] - 1]  # type: ignore[no-any-return]
