"""The warning that two judges are one model. It imports nothing heavy, so `check` can use it too."""

from collections.abc import Iterable, Mapping

from judges.spec.errors import some


def same_model_warnings(models: Mapping[str, str], served: Mapping[str, Iterable[str]]) -> list[str]:
    """`models` is the model that each judge asks for, and `served` the names that its server replied under."""
    labels_by_name: dict[str, dict[str, str]] = {}
    for label, names in served.items():
        for name in names:
            labels_by_name.setdefault(name, {})[models[label]] = label
    return [
        f"{some(list(labels.values()), 5, ' and ')} are one model: the server answered each as {name}. "
        "Give each its own server."
        for name, labels in labels_by_name.items()
        if len(labels) > 1
    ]
