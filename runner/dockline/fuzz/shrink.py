"""Making a failing case as small as it gets.

The decisions shrink, never the text: cutting "not" out of a prompt would leave a case that a correct agent fails.
"""

import json
from collections.abc import Iterator

from dockline.fuzz.generator import Generated, Generator
from dockline.fuzz.trial import Executor, Trial

MAX_RUNS = 100


def _size(generated: Generated) -> tuple[int, int, int]:
    """Fewer turns and faults, then less text, then earlier options."""
    draft, written = generated.draft, generated.written() | {"as": None}
    text = json.dumps(written, sort_keys=True)
    return len(draft.turns) + len(draft.faults), len(text), sum(generated.decisions.values())


def _simpler(decisions: dict[str, int]) -> Iterator[dict[str, int]]:
    yield {label: decisions[label] for label in ("strategy", "as", "tool") if label in decisions}
    for part in dict.fromkeys(label.partition("/")[0] for label in decisions if "/" in label):
        # One turn of a conversation, as a case of its own.
        alone = decisions | {
            label.removeprefix(f"{part}/"): decisions[label] for label in decisions if label.startswith(f"{part}/")
        }
        yield from (alone | {"strategy": strategy} for strategy in range(decisions["strategy"]))
    for label, position in decisions.items():
        yield from (decisions | {label: lower} for lower in range(position))


def shrink(trial: Trial, generator: Generator, executor: Executor) -> Trial:
    """Stops when no single decision can be lowered, or after MAX_RUNS runs."""
    tried: set[str] = set()
    while True:
        for decisions in _simpler(trial.generated.decisions):
            candidate = generator.build(decisions)
            if candidate is None or _size(candidate) >= _size(trial.generated):
                continue
            if (text := json.dumps([candidate.strategy, candidate.written()])) in tried:
                continue
            if len(tried) == MAX_RUNS:
                return trial
            tried.add(text)
            if (smaller := executor.run(candidate)).fingerprint == trial.fingerprint:
                trial = smaller
                break
        else:
            return trial
