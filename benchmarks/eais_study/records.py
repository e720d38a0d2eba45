"""One training with its score, and the files that hold them: a line of JSON for each."""

import json
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Run:
    task: str
    steps: int
    sampler: str
    seed: int


def append(folder, run, attempts):
    """Store a `run` with the `attempts` of its evaluation."""
    endings = {attempt["seed"]: attempt["failure"] or "success" for attempt in attempts}
    with (folder / f"{run.task}.jsonl").open("a") as file:
        print(json.dumps({**asdict(run), "endings": endings}), file=file)


def success_rates(folder):
    """The share of successes of each run in `folder`."""
    rates = {}
    for path in sorted(folder.glob("*.jsonl")):
        for line in path.read_text().splitlines():
            record = json.loads(line)
            endings = list(record.pop("endings").values())
            rates[Run(**record)] = endings.count("success") / len(endings)
    return rates
