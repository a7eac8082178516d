"""The entry point of the bundle's executables."""

import runpy
import sys

from hccr_desktop.cli import main

# The app starts child processes as `sys.executable -P -m MODULE`. In the bundle, sys.executable is this program.
if sys.argv[1:3] == ["-P", "-m"]:
    del sys.argv[:3]
    runpy.run_module(sys.argv[0], run_name="__main__")
else:
    main()
