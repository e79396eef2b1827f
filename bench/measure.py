"""Runs a command, and adds a line with its seconds and peak MB to its output.

A child starts with its parent's peak, so a process as small as this one must do the measuring.
"""

import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    code = subprocess.run(sys.argv[1:]).returncode
    seconds = time.perf_counter() - start
    print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
    sys.exit(code)
