"""Entries that only a wrong order of the runs made are closed once the commits are known."""

import random

import pytest

from support.nights import Nights
from support.repositories import Repository


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 58])
def test_only_the_true_step_stays_open(perfledger, tmp_path, seed):
    chance, nights, repo = random.Random(seed), Nights(perfledger, tmp_path, seed=seed), Repository(tmp_path / "repo")
    commits = repo.chain(60)
    step, level = chance.randrange(12, 48), chance.choice((1.2, 0.8))
    cuts = [0, *sorted(chance.sample(range(5, 60, 5), 4)), 60]
    stretches = [range(start, end) for start, end in zip(cuts, cuts[1:])]
    for stretch in chance.sample(stretches, len(stretches)):
        files = []
        for n in stretch:
            nights.order += 1
            files.append(nights.report(commits[n], nights.suite(level if n >= step else 1)))
        perfledger.run("ingest", *files)
        confirmed = {row["id"] for row in perfledger.json("regressions") if row["status"] == "confirmed"}
    perfledger.run("commits", "add", "--repo", repo.folder)
    assert confirmed <= {row["id"] for row in perfledger.json("regressions")}
    still_open = [(row["previous_order"], row["order"]) for row in perfledger.json("regressions", "--state", "open")]
    assert [tuple(each and commits.index(each) for each in pair) for pair in still_open] == [(step - 1, step)]
