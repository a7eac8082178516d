"""Opens the HCCR Desktop window or, given arguments, runs hccr with them. The first run installs the dependencies."""

import sys

from environment import execute_module, prepare_environment
from qt_libraries import ensure_qt_libraries

if __name__ == "__main__":
    arguments = sys.argv[1:]
    needs_train_extra = arguments[:1] == ["train"] and not {"--list", "--help"} & set(arguments)
    prepare_environment(["train"] if needs_train_extra else [])
    if not arguments:
        ensure_qt_libraries()
    execute_module("hccr_desktop", *arguments)
