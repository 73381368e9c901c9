"""timed.py FILE SCRIPT [ARGUMENT...]: runs a script, and writes its times as measure.c does.

py-spy and Austin must be Python's parent, so measure.c cannot stand between them.
"""

import os
import runpy
import sys
import time
from pathlib import Path

output, sys.argv = Path(sys.argv[1]), sys.argv[2:]
start = time.monotonic()
runpy.run_path(sys.argv[0], run_name="__main__")
output.write_text(f"{time.monotonic() - start} {time.process_time()} 0\n")
# The interpreter's clean-up would count as the profiler's CPU time.
os._exit(0)
