"""These tests need the unpacked package that tests/cross/run prepares, so `make test` leaves them out."""

import os

collect_ignore_glob = [] if "PERFLEDGER_CROSS" in os.environ else ["test_*.py"]
