"""File dialog filters and drag-and-drop paths."""

from collections.abc import Iterable

from PySide6.QtCore import QCoreApplication, QMimeData


def make_file_filter(name: str, suffixes: Iterable[str]) -> str:
    patterns = " ".join(f"*{suffix}" for suffix in sorted(suffixes))
    all_files = QCoreApplication.translate("Files", "All files")
    return f"{name} ({patterns});;{all_files} (*)"


def get_local_paths(data: QMimeData) -> list[str]:
    """Remote URLs are ignored, because the app never uses the network."""
    return [url.toLocalFile() for url in data.urls() if url.isLocalFile()]
