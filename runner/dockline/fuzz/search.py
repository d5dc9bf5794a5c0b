"""One search, from the suite to its report."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dockline.formats.base import DEFAULT_SUITE, digest
from dockline.formats.case import Case, Probe
from dockline.formats.errors import InputError
from dockline.formats.loaders.text import display_path
from dockline.formats.report import Report, Result
from dockline.formats.sections import Failure, Fuzzing, Reach, Shard
from dockline.formats.steps import Call
from dockline.fuzz.facts import Facts
from dockline.fuzz.generator import Generator
from dockline.fuzz.learn import learn
from dockline.fuzz.trial import ORACLE, Executor, Trial, shrink
from dockline.generate.results import with_object_results
from dockline.generate.saved_cases import make_folder, save
from dockline.privacy.secrets import Secrets
from dockline.run.case_runner import CaseRunner, RunOptions, open_runner
from dockline.run.corpus import LoadedCase
from dockline.run.overlap import in_order
from dockline.run.plan import Plan
from dockline.run.runner import report_of, reproduction
from dockline.text.escaping import option, shell_words


@dataclass(frozen=True)
class FuzzOptions:
    """`folder` receives the shrunk cases."""

    folder: Path
    seed: int = 0
    count: int = 500
    only: int | None = None
    max_failures: int | None = None
    probes_only: bool = False

    def numbers(self, shard: Shard | None) -> Sequence[int]:
        if self.only is not None:
            return [self.only]
        return range(shard.index, self.count + 1, shard.count) if shard else range(1, self.count + 1)


def run_search(
    plan: Plan, options: RunOptions, search: FuzzOptions, secrets: Secrets, on_trial: Callable[[Trial], object]
) -> Report:
    if not search.numbers(options.shard):
        raise InputError("this shard holds no case, so there is nothing to judge; use fewer shards")
    make_folder(search.folder)
    entries = [entry for entry in plan.entries if not search.probes_only or not entry.case.has_prompts]
    with open_runner(plan, options, entries + _case_for_agent(plan, search), secrets) as runner:
        facts = learn(runner, [entry.case for entry in entries], probes_only=search.probes_only)
        results, fuzzing = _explore(runner, facts, search, on_trial)
    cases = [entry.case.model_dump(exclude_defaults=True) for entry in entries]
    corpus = digest([search.seed, search.probes_only, plan.variant, cases])
    report = report_of([runner], results, corpus, search.count)
    report.inputs.command, report.fuzz = "fuzz", fuzzing
    return report


def _case_for_agent(plan: Plan, search: FuzzOptions) -> list[LoadedCase]:
    """A runner has an agent only if a case needs one, and the suite's own may all be probes, or all prompts."""
    if plan.suite.agent is None or (search.probes_only and not plan.suite.tools.in_agent):
        return []
    first = plan.entries[0]
    turn: dict[str, Any] = {"prompt": "Hello."}
    if search.probes_only:
        # A prompt would make the app need its key. The suite's own still leads to tools that depend on the message.
        prompts = (each.prompt for entry in plan.entries for each in entry.case.all_turns() if each.prompt)
        turn = {"probe": Probe(tool=next(iter(plan.policy.tools), "none"), prompt=next(prompts, None))}
    return [replace(first, case=Case.model_construct(id="agent", identity=first.case.identity, **turn))]


def _explore(
    runner: CaseRunner, facts: Facts, search: FuzzOptions, on_trial: Callable[[Trial], object]
) -> tuple[list[Result], Fuzzing]:
    generator, executor, reach = Generator(facts, search.seed), Executor(runner), _nothing_reached(runner, facts)
    numbers, again = search.numbers(runner.options.shard), _command(runner, search)
    results, firsts, counts, grid_probed = [], dict[str, tuple[int, Trial]](), Counter[str](), 0
    with in_order(lambda n: executor.run(generator.case(n), f"fuzz-{search.seed}-{n}"), numbers, runner.jobs) as trials:
        for number, trial in zip(numbers, trials, strict=True):
            trial.result.file, trial.result.reproduce = runner.plan.inputs.suite, f"{again} --only {number}"
            results.append(trial.result)
            if trial.result.error is None:
                _count(reach, trial, facts)
                grid_probed += generator.cell_of(number) is not None
            on_trial(trial)
            if fingerprint := trial.fingerprint:
                firsts.setdefault(fingerprint, (number, trial))
                counts[fingerprint] += 1
            if len(firsts) == search.max_failures:
                break
    failures = [
        _failure(runner, search, shrink(trial, generator, executor), number, counts[fingerprint])
        for fingerprint, (number, trial) in firsts.items()
    ]
    grid = len(generator.cells)
    return results, Fuzzing(seed=search.seed, grid=grid, grid_probed=grid_probed, reach=reach, failures=failures)


def _nothing_reached(runner: CaseRunner, facts: Facts) -> Reach:
    left_out = app.beyond_probes if (app := runner.run_context.app_tools) else ()
    tools = {name: 0 for name in (*facts.policy.tools, *(tool.name for tool in facts.tools)) if name not in left_out}
    return Reach(
        rules=dict.fromkeys(ORACLE, 0),
        identities=dict.fromkeys(runner.plan.suite.identities, 0),
        tools_called=dict(tools) if facts.has_agent else {},
        tools_probed=dict(tools),
        tools_succeeded=dict(tools),
    )


def _count(reach: Reach, trial: Trial, facts: Facts) -> None:
    calls = [step for step in with_object_results(trial.trace, facts.policy).steps if isinstance(step, Call)]
    for tally, names in (
        (reach.rules, trial.rules),
        (reach.identities, {trial.generated.identity or ""}),
        (reach.tools_called, {call.tool for call in calls if call.by != "probe"}),
        (reach.tools_probed, {call.tool for call in calls if call.by == "probe"}),
        (reach.tools_succeeded, {call.tool for call in calls if call.status == "ok"}),
    ):
        for name in names & tally.keys():
            tally[name] += 1


def _failure(runner: CaseRunner, search: FuzzOptions, trial: Trial, first: int, count: int) -> Failure:
    finding, generated, plan = trial.finding, trial.generated, runner.plan
    path, case = save(
        search.folder, f"fuzz-{finding.rule if finding else 'error'}", generated.strategy, generated.written()
    )
    alone = replace(plan, inputs=plan.inputs.model_copy(update={"paths": [display_path(path)]}))
    return Failure.model_validate(
        {
            "fingerprint": trial.fingerprint,
            "verdict": trial.result.verdict,
            "rule": finding and finding.rule,
            "message": finding.message if finding else trial.result.error,
            "first": first,
            "count": count,
            "case": case,
            "file": display_path(path),
            "reproduce": reproduction(alone, runner.options, case["id"]),
        }
    )


def _command(runner: CaseRunner, search: FuzzOptions) -> str:
    """Generates the same cases again."""
    plan, inputs = runner.plan, runner.plan.inputs
    suite = None if inputs.suite == str(DEFAULT_SUITE) else inputs.suite
    named = [("--suite", suite), ("--policy", inputs.policy), *(("--cases", path) for path in inputs.paths)]
    named += [("--variant", plan.variant), ("--seed", str(search.seed))]
    words = [word for name, value in named if value is not None for word in option(name, value)]
    return f"{runner.options.command} {shell_words('fuzz', *words, *['--probes-only'] * search.probes_only)}"
