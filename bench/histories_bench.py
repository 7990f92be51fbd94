"""Real histories, replayed night by night with planted steps."""

import json
import sys

from harness import Bench, run

# For each history, the least and the most that its scores may be.
TARGETS: dict[str, tuple[dict[str, float], dict[str, float]]] = {
    "django-steady": ({"precision": 0.98, "recall": 0.98, "same_night_recall": 0.85}, {"false_red_nights": 0.02}),
    "django-pool": ({"precision": 0.90, "recall": 0.85, "same_night_recall": 0.60}, {"false_red_nights": 0.02}),
    "numpy-i7": (
        {"precision": 0.98, "recall": 0.90, "noticed": 0.70},
        {"false_red_nights": 0.05, "false_suspects": 0.01},
    ),
}
SCORES = ("precision", "recall", "false_red_nights", "same_night_recall", "noticed", "false_suspects", "other_alerts")


def measure(bench: Bench) -> None:
    folder = bench.generators.parent / "history"
    for path in sorted(folder.glob("*.json.xz")):
        name = path.name.removesuffix(".json.xz")
        scores = json.loads(run([sys.executable, folder / "replay.py", bench.program, path, "--seed", bench.seed]))
        least, most = TARGETS.get(name, ({}, {}))
        most = {**most, "other_alerts": scores["planted"] / 10}
        for score in SCORES:
            bench.figure(f"{name}: {score}", scores[score], most=most.get(score), least=least.get(score))
