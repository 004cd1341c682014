"""A command's inputs: the store, the task, and the items that the store will hold once the command has begun."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Self

from judges.common.errors import InputError, some
from judges.common.options import argument
from judges.items.identity import merged
from judges.items.items import Items
from judges.spec.task import Task
from judges.study.manifest import TaskEntry
from judges.study.store import Store
from judges.study.task_update import TaskUpdate


@dataclass
class Inputs:
    store: Store
    task: Task
    items: Items
    stored: Items | None = None  # the store's items before the command
    files: Mapping[PurePosixPath, bytes] = field(default_factory=dict)  # to be stored with the items
    source: str | None = None  # a digest of the large file that held just these items, and of how it was read
    of_a_filter: bool = False  # whether the items are the sample that `filter` drew

    @property
    def entry(self) -> TaskEntry:
        """The task as the store has it now. It is empty for a task that is new there."""
        return self.store.manifest.tasks.get(self.task.name) or TaskEntry(task=self.task)

    def with_stored(self) -> Self:
        """These items as an addition to the store's, and not in their place."""
        if not self.stored or self.stored is self.items:
            return self
        # `files` and `source` describe the given items alone, so they do not hold for the merged ones.
        return replace(self, items=merged(self.task, self.stored, self.items), files={}, source=None)

    def require_texts(self, ids: Iterable[str]) -> None:
        if bare := [item_id for item_id in ids if not self.items[item_id].whole]:
            raise InputError(
                f"The study has no text for {some(bare, 3)}, so no judge can be asked. Give {argument('items')}."
            )

    def with_text(self, ids: Iterable[str]) -> list[str]:
        """The ids that a judge can be asked about."""
        return [item_id for item_id in ids if not self.items[item_id].empty]

    @contextmanager
    def entering(self) -> Iterator[TaskUpdate]:
        """The update that makes these the store's task and items."""
        with self.store.updating_task(self.task) as update:
            if self.items is not self.stored:
                update.entry.of_a_filter = self.of_a_filter
            update.set_items(self.items, self.stored)
            for path, content in self.files.items():
                update.files.write(path, content)
            yield update
        if self.source:
            self.store.note_source(self.task, self.source)
