"""A judge: a model, how to reach it, and its settings."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, ModelWrapValidatorHandler, ValidationInfo, field_validator, model_validator

from judges.spec.config import STORED, Spec, Text
from judges.spec.errors import InputError
from judges.spec.families import canonical_family, infer_family
from judges.spec.own_format import checked_body, checked_pattern, checked_template
from judges.spec.secrets import VARIABLE, expand, public_url, usable_key
from judges.spec.text import digest, fold

Role = Literal["primary", "arbiter", "baseline", "specialist", "human"]
ROLES: tuple[Role, ...] = get_args(Role)
VOTING = ("primary", "arbiter")
DEFAULT_MAX_TOKENS = 4096
Dollars = Annotated[float, Field(ge=0)]

_AS_TYPED = ("api_key", "template", "pattern")  # no variable is filled in; a key is read only when a call needs it
_BEFORE_ADDRESS = re.compile(r"@(?=https?://|localhost|[\w.-]+:\d+(?:/|$))")


def _address(url: str) -> str:
    parts = urlsplit(url if "://" in url else f"http://{url}")
    try:
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and " " not in url
    except ValueError:
        usable = False
    if not usable:
        raise ValueError("expected an address such as http://localhost:8000/v1")
    return parts._replace(path=parts.path.rstrip("/").removesuffix("/chat/completions")).geturl()


class Judge(Spec):
    """A model, how to reach it, and its settings. The keywords are the keys of an entry in a panel file.

        Judge(model="ollama/granite3.3:8b", temperature=0.5)
        Judge(model="olmo", base_url="http://gpu-box:8000/v1", api_key="${MY_KEY}", concurrency=32)

    A wrong keyword or value raises `InputError`.
    """

    model: Text
    name: Text | None = None
    provider: Literal["ollama", "openai"] | None = None
    base_url: tuple[str, ...] = ()
    api_key: str | None = Field(default=None, repr=False)
    family: Text | None = None
    role: Role = "primary"
    weight: float = Field(default=1.0, gt=0)
    tasks: tuple[str, ...] = ()
    aliases: tuple[Text, ...] = ()
    revision: str | None = None
    temperature: float = Field(default=0.0, ge=0)
    max_tokens: int | None = Field(default=None, ge=1)
    reasoning_effort: str | None = None
    disable_thinking: bool = False
    use_strict_schema: bool = True
    scores_only: bool = False
    probabilities: bool = False
    precision: Literal["full", "int8"] = "full"
    context_size: int | None = Field(default=None, ge=1)
    take_turns: bool = True
    timeout: float = Field(default=600.0, gt=0)
    concurrency: int | None = Field(default=None, ge=1, le=10_000)
    rpm: float | None = Field(default=None, gt=0)
    price: tuple[Dollars, Dollars] | None = None
    template: Annotated[str, AfterValidator(checked_template)] | None = None
    pattern: Annotated[str, AfterValidator(checked_pattern)] | None = None
    extra_body: Annotated[dict[str, Any], AfterValidator(checked_body)] | None = None

    if TYPE_CHECKING:  # pydantic takes one address or a list of them, which a type checker cannot tell

        def __init__(self, *, model: str, base_url: str | Sequence[str] = (), **settings: Any) -> None: ...

    @model_validator(mode="before")
    @classmethod
    def _prepare(cls, data: Any, info: ValidationInfo) -> Any:
        if not isinstance(data, dict) or info.context == STORED:
            return data
        data = {fold(str(key)): value for key, value in data.items()}
        for key, value in data.items():
            if isinstance(value, str) and key not in _AS_TYPED:
                data[key] = expand(value).strip() or None
        if _BEFORE_ADDRESS.search(str(data.get("model"))) and not data.get("base_url"):
            data["model"], data["base_url"] = _BEFORE_ADDRESS.split(data["model"], maxsplit=1)
        if str(data.get("model")).startswith(("ollama/", "ollama_chat/")) and not data.get("base_url"):
            data |= {"provider": "ollama", "model": data["model"].split("/", 1)[1]}
        return data

    @field_validator("base_url", "tasks", "aliases", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("provider", "precision", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value

    @field_validator("base_url")
    @classmethod
    def _addresses(cls, urls: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        return urls if info.context == STORED else tuple(dict.fromkeys(_address(expand(url)) for url in urls))

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        if self.provider == "openai" and not self.base_url:
            raise ValueError(
                "`provider: openai` needs `base_url`. For OpenAI's own service, write `model: openai/NAME`"
            )
        return self

    @model_validator(mode="after")
    def _precision_is_ours_to_set(self) -> Self:
        if self.precision != "full" and not self.is_embedded:
            raise ValueError("`precision` is for embedded models (local/HUB_ID). A server chooses its own; remove it")
        return self

    @model_validator(mode="after")
    def _own_format_is_whole(self) -> Self:
        if (self.template is None) != (self.pattern is None):
            raise ValueError("`template` and `pattern` go together: one is the prompt, and the other finds the answer")
        if self.extra_body and self.is_embedded:
            raise ValueError("`extra_body` goes to a server, and an embedded model has none. Remove it")
        return self

    @model_validator(mode="wrap")
    @classmethod
    def _checked(cls, data: Any, validate: ModelWrapValidatorHandler[Self], info: ValidationInfo) -> Self:
        return cls._raising_input_error(data, validate, info)

    @classmethod
    def parse(cls, spec: str) -> Self:
        """Read `PROVIDER/NAME` or `MODEL@URL`."""
        model, *url = _BEFORE_ADDRESS.split(spec, maxsplit=1)
        if not url and "/" not in spec.strip("/"):
            raise InputError(
                f"The judge '{spec}' does not say where the model runs. Write ollama/NAME, local/HUB_ID, "
                "PROVIDER/NAME, or MODEL@http://HOST:PORT/v1."
            )
        try:
            return cls(model=model, base_url=url)
        except InputError as error:
            raise InputError(f"The judge '{model}' cannot be used. {error}.") from None

    @classmethod
    def named(cls, name: str, role: Role) -> Self:
        """A judge whose scores were made elsewhere."""
        return cls.model_validate({"model": name, "role": role}, context=STORED)

    @property
    def is_embedded(self) -> bool:
        return self.model.startswith("local/") and not self.base_url and not self.provider

    @property
    def known_family(self) -> str | None:
        """The family, as declared or as the name tells."""
        return canonical_family(self.family) if self.family else infer_family(self.model)

    @property
    def signature(self) -> str:
        """Names all that can change an answer. Where the model is served, and how fast, is left out."""
        settings = [
            self.model,
            self.revision or "",
            f"{self.temperature:g}",
            str(self.max_tokens or DEFAULT_MAX_TOKENS),
            self.reasoning_effort or "",
            f"{self.disable_thinking:d}{self.use_strict_schema:d}{self.probabilities:d}",
        ]
        # A setting that is left out adds nothing, so the records of earlier releases stay valid.
        if self.precision != "full":
            settings.append(f"precision={self.precision}")
        if self.pattern:
            settings.append(f"pattern={self.pattern}")
        if self.extra_body:
            settings.append(json.dumps(self.extra_body, sort_keys=True))
        return digest(*settings)

    def __hash__(self) -> int:
        return hash((self.model, self.name, self.base_url))  # pydantic's own would fail on `extra_body`

    def key(self) -> str | None:
        """The judge's own key, with any variable filled in."""
        try:
            return usable_key(expand(self.api_key or ""), self.model)
        except ValueError as error:
            raise InputError(f"api_key of {self.model}: {error}.") from None

    def __repr_args__(self) -> Iterable[tuple[str | None, Any]]:
        """Only the settings that differ from their defaults, and nothing that may hold a key."""
        return self.public().model_dump(exclude_defaults=True).items()

    def public(self) -> Self:
        """The judge as it may be stored: a key stays only as the name of its variable."""
        variable = VARIABLE.fullmatch(self.api_key or "")
        return self.model_copy(
            update={
                "api_key": f"${{{variable[1]}}}" if variable else None,
                "base_url": tuple(map(public_url, self.base_url)),
            }
        )
