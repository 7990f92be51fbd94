"""A stored function's cost by inlined call, line and loop."""

from support.inlining import Optimised
from support.runs import ingest


def test_exact_divides_one_clone_of_a_stored_function(perfledger, server, tmp_path):
    built = Optimised(tmp_path / "run")
    built.record({built.address("intern", "mix"): 7, built.address("interpret", "mix"): 90})
    built.rename(intern="f.constprop.0", interpret="f.constprop.1")
    ingest(perfledger, built.folder)
    for by in "inline", "line", "loop":
        path = f"/api/v1/runs/bot@1/annotation?test=app&symbol=f.constprop.0&by={by}"
        assert server.get(path).json["after"]["samples"] == 97
        exact = server.get(f"{path}&exact=true").json
        assert (exact["name"], exact["after"]["samples"]) == ("f.constprop.0", 7)
        assert perfledger.json("annotate", "--exact", "--symbol", "f.constprop.0", "--by", by, "bot@1") == exact
