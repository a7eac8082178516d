"""The sample index that the admin tabs share, and the undo stack of its edits."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from ...datasets import sample_store
from ...datasets.sample_edits import SampleEdit
from ...datasets.sample_index import SampleIndex
from ...inputs.input_file import escape_surrogates
from ..task_runner import TaskRunner


class _EditCommand(QUndoCommand):
    def __init__(self, library: SampleLibrary, before: dict[int, SampleEdit], after: dict[int, SampleEdit]) -> None:
        super().__init__()
        self._library, self._before, self._after = library, before, after

    def undo(self) -> None:
        self._library.apply_edits(self._before)

    def redo(self) -> None:
        self._library.apply_edits(self._after)


class SampleLibrary(QObject):
    loading_started = Signal()
    loaded = Signal()  # Sample indices from before are invalid.
    edited = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.index: SampleIndex | None = None
        self.undo_stack = QUndoStack(self)
        self._revision: object = None
        self._loader = TaskRunner(self)
        self.failed = self._loader.failed

    @property
    def is_loading(self) -> bool:
        return self._loader.is_busy

    def reload_if_changed(self) -> None:
        """Rebuild the index in the background if the store's samples or sources have changed."""
        revision = sample_store.get_revision()
        if revision != self._revision:
            self._revision = revision
            self._loader.submit_task(SampleIndex, self._set_index)
            self.loading_started.emit()

    def get_root_names(self) -> dict[object, str]:
        """Return the display name of each root, by its index. Root 0 is the sample store."""
        roots = self.index.roots if self.index else []
        store_name = self.tr("My samples")
        return {index: escape_surrogates(Path(root).name) if index else store_name for index, root in enumerate(roots)}

    def edit_samples(self, sample_indices: Iterable[int], **changes: Any) -> None:
        """Push an undoable edit. `changes` are fields of SampleEdit."""
        if self.index and (before := {index: self.index.get_edit(index) for index in sample_indices}):
            after = {index: replace(edit, **changes) for index, edit in before.items()}
            self.undo_stack.push(_EditCommand(self, before, after))

    def apply_edits(self, edits: dict[int, SampleEdit]) -> None:
        """Save `edits` without adding to the undo stack."""
        assert self.index is not None
        self.index.apply_edits(edits)
        self.edited.emit()

    def _set_index(self, index: SampleIndex) -> None:
        self.undo_stack.clear()
        self.index = index
        self.loaded.emit()
