"""Seeded nights whose hot functions, code and build folders change, and what the database should then hold."""

import collections

from support.big_programs import BASE, START, write_elf
from support.recording import Recording

NAMES = [f"{stem}_{number}" for stem in ("Parse", "emit", "50%_off") for number in range(50)]
NAMES += ["emit_1.cold", "emit_2.isra.0", "_ZN5outer5innerEv", "größe"]
SIZE = 16

ROWS = """SELECT relname AS name,
    (xpath('//n/text()', query_to_xml('SELECT count(*) n FROM ' || relname, false, true, '')))[1]::text::int AS n
FROM pg_stat_user_tables"""


def row_counts(database):
    return {row["name"]: row["n"] for row in database.query(ROWS)}


def random_night(folder, rng, tests):
    """Each test has a program and a library, with the same names in both."""
    for test in tests:
        recording = Recording()
        periods = rng.choice([[1000], [999, 4001], [2**55 + 1, 3]])
        for number, binary in enumerate((f"{test}.bin", "libshared.so")):
            path = folder / binary
            if not path.exists():
                write_elf(path, "x86-64", {name: bytes([rng.choice(b"\x90\x90\x90\xf8")]) * SIZE for name in NAMES})
            recording.map(1, 1, BASE << number, str(path), path.stat().st_size)
            for function in rng.sample(range(len(NAMES)), rng.choice([1, 5, 80])):
                for _ in range(rng.randint(1, 3)):
                    address = (BASE << number) + START + function * SIZE + rng.randrange(SIZE)
                    recording.sample(1, 2, address, rng.choice(periods))
        recording.sample(1, 2, 8, periods[0])
        recording.write(folder / f"{test}.perf_data")
    return folder


def totals_of(profiles):
    """From {test: its JSON}, a multiset of what the view symbol_totals should have."""
    return collections.Counter(
        (test, row["event"], row["binary"], row["name"], row["samples"], row["period"])
        for test, profile in profiles.items()
        for row in profile["symbols"]
    )


def totals_in_view(database, condition):
    rows = database.query(f'SELECT test, event, "binary", symbol, samples, period FROM symbol_totals WHERE {condition}')
    return collections.Counter(tuple(row.values()) for row in rows)
