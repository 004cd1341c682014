"""What `--scores-only` saves, and how well `--dry-run` foresees, with SmolLM3-3B:  python -m benchmarks.tokens DATA"""

import sys
import time
from tempfile import TemporaryDirectory

import numpy as np

import judges
from benchmarks.embedded import BEST, REPORTING, judge, real_fables, translations


def scores_only(task, rows):
    """Each time includes loading the model."""
    answers = []
    for without_reasons in (False, True):
        with TemporaryDirectory() as study:
            start = time.perf_counter()
            result = judges.run(task, rows, judge=judge(BEST, scores_only=without_reasons), study=study)
            seconds = time.perf_counter() - start
        usage = result["usage"].row(0, named=True)
        assert (usage["records"], usage["failed"]) == (len(rows), 0)
        each = (seconds, usage["input_tokens"], usage["output_tokens"])
        print(f"| scores only: {without_reasons} |", *(f"{total / len(rows):.1f} |" for total in each), flush=True)
        answers.append(result["items"].sort("item_id").select(list(judges.Task.load(task).scales)).to_numpy())
    change = answers[1] - answers[0]
    print(f"{np.mean(change == 0):.0%} of the scores are the same; they move by {np.abs(change).mean():.2f} points,")
    print(f"and their mean by {change.mean():+.2f}")


def dry_run(task, rows, first):
    """The estimate of the input tokens with no records, and then that of the rest once the first rows have them."""
    with TemporaryDirectory() as study:

        def total(frame, **options):
            return judges.run(task, rows, judge=judge(BEST), study=study, **options)[frame]["input_tokens"].sum()

        blind = total("estimate", dry_run=True)
        of_first = total("usage", limit=first)
        informed = total("estimate", dry_run=True)
        of_all = total("usage")
    print(f"| {task} | {blind / of_all - 1:+.1%} | {informed / (of_all - of_first) - 1:+.1%} |", flush=True)


if __name__ == "__main__":
    data = sys.argv[1]
    scores_only("tf1", real_fables(data, prompts=2))
    dry_run("tf1", real_fables(data, prompts=2), first=10)
    dry_run("translation", translations(data, REPORTING[:30]).drop("z_mean"), first=10)
