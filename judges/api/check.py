"""`judges check`."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from judges.api.blocking import blocking
from judges.api.calling import choose_bench, start_engine
from judges.api.inputs import Names, PathLike, open_subject, reading
from judges.api.result import DONE, UNFINISHED, Result
from judges.backends.base import Reply
from judges.engine.call import Call, Job
from judges.engine.lane import Tally
from judges.scoring.jobs import Scorer
from judges.spec.errors import some
from judges.spec.judge import Judge
from judges.spec.panel import family_warnings, system_families
from judges.study.disk import read_objects
from judges.study.records import RecordFile


async def acheck(
    task: PathLike = "tf1",
    items: PathLike | None = None,
    *,
    study: PathLike | None = None,
    panel: PathLike | None = None,
    judge: Names = (),
    map: dict[str, str] | None = None,
    systems: Names = (),
    skip_invalid: bool = False,
    ray: str | None = None,
) -> Result:
    """Try each judge on the longest item, and return the frame `checks`. The study is left as it is.

    A second, short call tells whether the server enforces the schema. `status` is 1 if a judge cannot score.
    """
    subject = open_subject(task, items, study, reading(map, systems, skip_invalid))
    bench = choose_bench(subject.study, subject.task.name, panel, judge)
    longest = max(subject.items.values(), key=lambda item: item.size)
    subject.require_texts([longest.id])
    engine = start_engine(subject.study, bench.judges, None, ray)
    with tempfile.TemporaryDirectory() as scratch:
        jobs = {
            label: (
                Scorer(subject.task, each).job(
                    label,
                    RecordFile(Path(scratch, f"{n}.jsonl")),
                    subject.items,
                    {longest.id: longest.digest},
                    subject.items.fields,
                )
            )
            for n, (label, each) in enumerate(bench.judges.items())
        }
        probes = {label: _probe(job, longest.id) for label, job in jobs.items()}
        async with engine:
            await engine.run([(job, [longest.id]) for job in jobs.values()])
            rows = {label: _row(label, bench.judges[label], job, engine.tallies[label]) for label, job in jobs.items()}
            replied = [
                label for label, job in jobs.items() if any("reply" in attempt for attempt in job.file.replies())
            ]
            await engine.run(
                [(probes[label], [longest.id]) for label in replied if bench.judges[label].route != "embedded"]
            )
        for label in replied:
            stepped_down = (
                any("json_schema" in note for note in engine.tallies[label].notes)
                or not bench.judges[label].use_strict_schema
            )
            enforced = all(record["enforced"] for record in read_objects(probes[label].file.path))
            first = next(attempt["reply"] for attempt in jobs[label].file.replies() if "reply" in attempt)
            rows[label]["schema_honoured"] = honoured = enforced and not stepped_down and first.lstrip().startswith("{")
            if not honoured and not stepped_down:
                rows[label]["advice"] += " The server accepts the schema and ignores it; every reply is checked anyway."
    warnings = family_warnings(
        bench.judges, system_families(subject.items.systems(), bench.judges.values(), bench.system_families)
    )
    for served in {row["served_as"] for row in rows.values()} - {None}:
        if len({bench.judges[label].model for label, row in rows.items() if row["served_as"] == served}) > 1:
            warnings.append(
                f"Several judges are one model: the server answered each as {served}. Give each its own server."
            )
    broken = [label for label, row in rows.items() if not row["works"]]
    summary = [f"{label}: {row['advice'].strip()}" for label, row in rows.items() if row["advice"]]
    summary.append(f"Cannot score: {some(broken)}." if broken else "Every judge can score.")
    schema = {
        "judge": str,
        **dict.fromkeys(("works", "reachable", "model_present", "schema_honoured", "longest_fits"), bool),
        "served_as": str,
        "seconds": float,
        "advice": str,
    }
    return Result(
        subject.study.root,
        {"checks": pl.DataFrame(list(rows.values()), schema)},
        summary,
        warnings,
        UNFINISHED if broken else DONE,
    )


def _probe(job: Job, key: str) -> Job:
    """The task's schema under a prompt that asks for no JSON: only a server that enforces it replies in it."""
    schema = job.call(key).schema or {}

    def read(reply: Reply) -> dict[str, Any]:
        try:
            return {"enforced": set(json.loads(reply.text or reply.reasoning)) == set(schema["required"])}
        except (ValueError, TypeError):
            return {"enforced": reply.finish == "length" and reply.text.lstrip()[:1] in ("{", "")}

    call = Call([{"role": "user", "content": "Say hello."}], schema, read, max_tokens=64)
    return replace(job, file=RecordFile(job.file.path.with_suffix(".probe")), call=lambda _: call, done=set())


def _row(label: str, judge: Judge, job: Job, tally: Tally) -> dict[str, Any]:
    cause, message = (
        (tally.stopped.cause, tally.stopped.message)
        if tally.stopped
        else next(iter(tally.examples.items()), (None, ""))
    )
    record = next(read_objects(job.file.path), None)
    replied = bool(record) or any("reply" in attempt for attempt in job.file.replies())
    served = next(iter(tally.served), None)
    advice = [message, *tally.notes]
    if served and judge.route == "server" and not any(name in served for name in (judge.model, *judge.aliases)):
        advice.append(f"The server answered as {served}. If that is the same model, list it under `aliases`.")
    return {
        "judge": label,
        "works": bool(record),
        "reachable": cause not in ("unreachable", "tls", "ray"),
        "model_present": True if replied or cause == "context" else False if cause == "model" else None,
        "longest_fits": True if replied else False if cause == "context" else None,
        "served_as": served,
        "seconds": record["latency_ms"] / 1000 if record else None,
        "advice": " ".join(filter(None, advice)),
    }


check = blocking(acheck)
