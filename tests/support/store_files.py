"""The store's two layouts, as the tests' own independent description of them."""

import hashlib
import subprocess


def key_of(content, plain=False):
    name = hashlib.sha256(content).hexdigest()
    return f"{name[: 1 if plain else 2]}/{name}"


def zstd(content, *options):
    return subprocess.run(["zstd", "-c", *options], input=content, capture_output=True, check=True).stdout


def expand(stored):
    return zstd(stored, "-d")


def flip(stored):
    middle = len(stored) // 2
    return stored[:middle] + bytes(byte ^ 0x55 for byte in stored[middle : middle + 8]) + stored[middle + 8 :]


def queue_compression(database):
    database.execute(
        "INSERT INTO job (kind, payload, housekeeping, tries, due_at) VALUES ('compress', '{}', true, 6, now())"
    )
