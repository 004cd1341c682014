"""A real local Ray cluster."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import judges
from tests.helpers import JUDGES, SMOL, items, panel, read_jsonl, task

FILE = "notes_panel/notes_local-HuggingFaceTB-SmolLM2-135M-Instruct.jsonl"
HEAD = """
import ray, sys
context = ray.init("local", num_cpus=2, include_dashboard=False,
                   object_store_memory=100 << 20, _node_ip_address="127.0.0.1")
print(context.address_info["gcs_address"], flush=True)
sys.stdin.read()
"""


@pytest.fixture
def cluster(tmp_path):
    from huggingface_hub.constants import HF_HOME

    # Without this file in its home, a Ray head asks cloud metadata addresses where it runs, even with statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    os.environ |= {
        "HF_HOME": HF_HOME,
        "HOME": str(tmp_path),
        "USERPROFILE": str(tmp_path),
        "RAY_USAGE_STATS_ENABLED": "0",
    }
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # keeps every process on loopback
    with subprocess.Popen(
        [sys.executable, "-c", HEAD], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as head:
        yield head, head.stdout.readline().strip()


def scores(study):
    return {r["item_id"]: (r["scores"], r["expected_scores"]["grammar"]) for r in read_jsonl(Path(study, FILE))}


def test_two_workers_score_as_one_process_does_even_if_one_is_killed(cluster):
    import psutil

    head, address = cluster
    judged = panel({"model": f"local/{SMOL}", "scores_only": True, "probabilities": True, "concurrency": 2})
    judges.run(task(), items(15), panel=judged, study="one")
    run = subprocess.Popen(
        [*JUDGES, "run", task(), items(15), "--panel", judged, "--ray", address], stderr=subprocess.PIPE, text=True
    )
    made, busy = Path("outputs", FILE), []
    while run.poll() is None and not (busy and made.exists() and made.read_bytes().count(b"\n") >= 5):
        time.sleep(0.05)
        workers = [p for p in psutil.Process(head.pid).children(recursive=True) if p.name().startswith("ray::Worker")]
        busy = workers if len(workers) == 2 else []
    busy[0].kill()
    said = run.communicate()[1]
    assert run.returncode == 0, said
    assert "a Ray worker failed" in next(Path("outputs").rglob("replies.*")).read_text()
    assert scores("outputs") == {
        key: (whole, pytest.approx(expected, abs=5e-3)) for key, (whole, expected) in scores("one").items()
    }
