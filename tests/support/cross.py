"""The package for another processor, as tests/cross/run has unpacked it."""

import os
import pathlib

from support.program import Program

ARCHITECTURE = os.environ["PERFLEDGER_CROSS_ARCH"]
FOLDER = pathlib.Path(os.environ["PERFLEDGER_CROSS"])
UNPACKED = FOLDER / "unpacked"
(PACKAGE,) = FOLDER.glob("perfledger_*.deb")


class Emulated(Program):
    """The package's program, under qemu-user."""

    path = FOLDER / "perfledger"
