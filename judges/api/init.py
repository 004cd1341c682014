"""`judges init`."""

from pathlib import Path

from judges.api.result import Result
from judges.common.errors import InputError
from judges.items.frames import PathLike
from judges.study.tables import FILES

_TEMPLATES = Path(__file__).with_name("templates")


def init(folder: PathLike = ".") -> Result:
    """Write a commented `task.yaml` and `panel.yaml` to edit, and return the frame `files`. Nothing is overwritten."""
    targets = {Path(folder, template.name): template for template in sorted(_TEMPLATES.iterdir())}
    new = [target for target in targets if not target.exists()]
    if not new:
        raise InputError(f"{' and '.join(map(str, targets))} exist already. Edit them, or move them away first.")
    for target in new:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(targets[target].read_bytes())
    summary = [f"Wrote {target}." if target in new else f"Kept {target} as it is." for target in targets]
    return Result(Path(folder), {"files": FILES.frame([str(path)] for path in new)}, summary)
