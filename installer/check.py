"""Installs the test dependencies, then runs pytest with this script's arguments."""

import os
import sys

from environment import PROJECT_DIRECTORY, execute_module, prepare_environment
from qt_libraries import ensure_qt_libraries

if __name__ == "__main__":
    prepare_environment(["train", "dev"])
    ensure_qt_libraries()
    os.chdir(PROJECT_DIRECTORY)
    execute_module("pytest", *sys.argv[1:])
