"""The `gaugeblock` command."""

import gc
import os
import signal

from gaugeblock.cli.running import main

__all__ = ["main", "program"]


def program() -> int:
    """`main` in a process of its own, which can skip a third of a short command's CPU time."""
    # Our matrices are small, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and almost no garbage, and at exit none is worth collecting.
    gc.set_threshold(100_000)
    # A job that is cancelled stops as it does on Ctrl-C, and keeps what it has paid for.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return main()
    finally:
        gc.freeze()
