"""Runs a batch and writes its result store: python -m hccr_desktop.batch.worker STORE.

The window starts this as a child process, so a batch never blocks it. It pauses a batch by killing the process;
a new worker resumes after the last complete page.
"""

import os
import sys
from itertools import groupby
from pathlib import Path

from filelock import FileLock

from ..errors import HccrError
from ..inputs.input_file import escape_surrogates
from ..parallel import iter_chunks
from ..recognition.recognizer import Recognizer
from .pipeline import list_inputs, recognize_batch
from .result_store import ResultStore

_MAX_PAGES_PER_COMMIT = 256
_COMMIT_INTERVAL_SECONDS = 0.15


def run_batch(store: ResultStore) -> None:
    request, parent_pid = store.request, os.getppid()
    recognizer = Recognizer(request.model, request.charset)
    files_by_source = {escape_surrogates(input_file.source): input_file for input_file in list_inputs(request.paths)}
    file_indices, file_count = {source: index for index, source in enumerate(files_by_source)}, len(files_by_source)
    store.add_results([], file_count, 0)
    results = recognize_batch(files_by_source.values(), recognizer, request.options, store.get_completed_pages())
    pages = (list(page) for _, page in groupby(results, lambda result: (result.source, result.page)))
    for chunk in iter_chunks(pages, _MAX_PAGES_PER_COMMIT, max_seconds=_COMMIT_INTERVAL_SECONDS):
        completed_file_count = file_indices[chunk[-1][0].source]  # The chunk's last file may have more pages.
        store.add_results([result for page in chunk for result in page], file_count, completed_file_count)
        if os.getppid() != parent_pid:  # The parent process has exited.
            return
    store.add_results([], file_count, file_count)
    store.mark_ended("finished")


if __name__ == "__main__":
    try:
        with FileLock(f"{sys.argv[1]}.lock"):
            run_batch(ResultStore(Path(sys.argv[1])))
    except HccrError as error:
        sys.exit(str(error))
