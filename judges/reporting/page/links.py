"""Links within the page. Its address holds the view, as in `#task=notes&section=items&system=a`."""

from base64 import b64encode
from dataclasses import dataclass
from urllib.parse import urlencode

from judges.output.table import Row

UNSCORED = "no whole answer from the panel"  # a filter of the items
SPLIT = "split"  # the panel's answer to a yes/no question, where it lies between the two
YES_OR_SPLIT = "yes or split"


def facet(name: str, value: object) -> str:
    """An entry in a list of filters, such as `topic: billing`."""
    return f"{name}: {value}"


def file_link(content: str, media_type: str) -> str:
    """A link that holds a whole file, so that the page needs nothing beside it."""
    return f"data:{media_type};charset=utf-8;base64,{b64encode(content.encode(errors='replace')).decode()}"


@dataclass(frozen=True)
class Links:
    task: str  # or an exam
    with_splits: tuple[str, ...] = ()  # the yes/no questions whose pass rates count some items in part

    def to(self, section: str, **view: str) -> str:
        return "#" + urlencode({"task": self.task, "section": section, **view})

    def item(self, item_id: str) -> str:
        return self.to("items", only=item_id, item=item_id)

    def items(self, row: Row) -> str:
        """The items behind a row of a ranking, of a slice or of shares."""
        view = {"system": row["system"]}
        if "value" in row:
            view["slice"] = facet(row["by"], row["value"])
        if "answer" in row:
            answer = YES_OR_SPLIT if row["dimension"] in self.with_splits else row["answer"]
            view["answer"] = facet(row["dimension"], answer)
        return self.to("items", **view)

    def unscored(self, row: Row) -> str:
        return self.to("items", system=row["system"], **({"answer": UNSCORED} if row["unscored"] else {}))

    def pairs(self, row: Row) -> str:
        """The pairs behind a system's strength, or behind its lead over another."""
        if "system" in row:
            return self.to("pairs", pairs_system=row["system"])
        return self.to("pairs", pairs_system=row["system_a"], pairs_against=row["system_b"])

    def question(self, row: Row) -> str:
        return self.to("questions", questions_only=row["item_id"], questions_item=row["item_id"])
