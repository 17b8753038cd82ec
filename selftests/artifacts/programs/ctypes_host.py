# SPDX-License-Identifier: GPL-2.0
"""Loads each argument through ctypes from a temporary file that is gone at once, and is killed."""
import ctypes
import os
import signal
import sys
import tempfile

for number, path in enumerate(sys.argv[1:], 1):
    with tempfile.NamedTemporaryFile(suffix=".so", dir=".") as temporary, open(path, "rb") as source:
        temporary.write(source.read())
        temporary.flush()
        kernel = ctypes.CDLL(os.path.abspath(temporary.name))
    kernel.run(ctypes.c_long(10 * number))
os.kill(os.getpid(), signal.SIGKILL)
