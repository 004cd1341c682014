"""The names of the systems whose texts are in parallel files."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path

from judges.items.items import Items
from judges.spec.errors import InputError, some
from judges.spec.text import squeeze, trim, unpacked_name

Reader = Callable[[Path], Iterable[str]]


def name_systems(paths: list[Path], stored: Items | None, read: Reader) -> dict[str, Path]:
    """A system that the study has keeps its name, whatever files now stand beside its own."""
    names = _new_names(paths, {})
    if stored is None:
        return {names[path]: path for path in paths}
    known = stored.systems()
    kept: dict[Path, str] = {}
    for system in known:
        if system in names.values():
            kept |= {path: system for path in paths if names[path] == system}
    for system in known:
        files = [path for path in paths if path not in kept and system in _spellings(path)]
        if system in kept.values() or not files:
            continue
        texts = _texts(stored, system)
        same = next((path for path in files if texts <= set(map(squeeze, read(path)))), None)
        if same is None:
            raise InputError(
                f"The study has a system '{system}' with other texts, and it is unclear whether its file is "
                f"{some(list(map(str, files)), separator=' or ')}. Name each system's file after that system alone."
            )
        kept[same] = system
    names = _new_names(paths, kept)
    return {names[path]: path for path in paths}


def _texts(stored: Items, system: str) -> set[str]:
    ids = (item.id for item in stored.values() if item.system == system and item.whole)
    return {squeeze(stored.fields(item_id)[stored.task.judged]) for item_id in ids}


def _spellings(path: Path) -> list[str]:
    return list(map(trim, (unpacked_name(path).stem, path.name, path.resolve().parent.name, path.as_posix())))


def _new_names(paths: list[Path], kept: Mapping[Path, str]) -> dict[Path, str]:
    """A file's stem names its system. Files with one stem take their whole names, their folders' or their paths."""
    by_stem = defaultdict(list)
    for path in paths:
        by_stem[_spellings(path)[0]].append(path)
    names = {alike[0]: stem for stem, alike in by_stem.items() if len(alike) == 1} | dict(kept)
    for alike in by_stem.values():
        if len(alike) > 1:
            names |= _told_apart(alike, kept, names.values())
    return names


def _told_apart(alike: list[Path], kept: Mapping[Path, str], taken: Collection[str]) -> dict[Path, str]:
    for naming in zip(*map(_spellings, alike), strict=True):
        new = {path: name for path, name in zip(alike, naming, strict=True) if path not in kept}
        if len(set(naming)) == len(alike) and not any(name in taken for name in new.values()):
            return new
    raise InputError(f"{some(list(map(str, alike)))} would give systems one name. Name each file after its system.")
