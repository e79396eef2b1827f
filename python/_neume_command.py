"""The `neume` command of a wheel. It lies outside the package so that starting it does not import NumPy."""

import os
import signal
import sys


def main() -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, which the program would inherit.
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(os.path.abspath(__file__)), "neume", "_native", "neume")
    os.execv(program, [program, *sys.argv[1:]])
