"""From a finished run to the report's `judge` section. Whatever goes wrong is told there, and is never raised."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from dockline.agents.context import AgentContext
from dockline.formats.errors import InputError
from dockline.formats.judge import PREFERENCES, Opinions, averages
from dockline.formats.loaders.text import display_path
from dockline.formats.model_config import Price
from dockline.formats.report import Report
from dockline.formats.trace import Trace
from dockline.judge.client import JudgeClient, JudgeSample, cause_of
from dockline.judge.sample import Dialogue, StoredRun, draw, passing_dialogues, read_stored_run
from dockline.privacy.secrets import Secrets
from dockline.run.plan import Plan

_DEFAULT_JOBS = 4


def _cause(error: Exception) -> str:
    return str(error.problems[0]) if isinstance(error, InputError) else cause_of(error)


def stored_run(path: Path) -> StoredRun:
    try:
        return read_stored_run(path)
    except Exception as error:
        return StoredRun(display_path(path), error=_cause(error))


def advise(
    plan: Plan, report: Report, traces: Sequence[Trace], secrets: Secrets, against: StoredRun | None, jobs: int | None
) -> Opinions:
    opinions = Opinions(against=against.name if against else None)
    try:
        context = AgentContext(plan.source, secrets, offline=report.inputs.cassettes in ("replay", "replay-model"))
        _fill(opinions, plan, report, traces, context, against, jobs or _DEFAULT_JOBS)
    except KeyboardInterrupt:
        opinions.errors.append("the judge was interrupted")
    except Exception as error:
        opinions.errors.append(_cause(error))
    return _masked(opinions, secrets)


def _fill(
    opinions: Opinions,
    plan: Plan,
    report: Report,
    traces: Sequence[Trace],
    context: AgentContext,
    against: StoredRun | None,
    jobs: int,
) -> None:
    if (config := plan.suite.judge) is None:
        raise context.problem((), 'the suite has no "judge"; add one, such as judge: {model: NAME}')
    dialogues = passing_dialogues(report, traces)
    opinions.seed, opinions.eligible = config.seed, len(dialogues)
    client = JudgeClient(config, context, plan.suite.cassettes, record=report.inputs.cassettes == "record")
    opinions.model = client.endpoint.model
    of_cases = {entry.case.id: entry.case.rubric for entry in plan.entries}
    rubrics = {result.id: of_cases[result.case or result.id] or config.rubric for result in report.results}
    samples = []
    for case_id in draw(dialogues, config.sample, config.seed):
        dialogue = dialogues[case_id]
        stored = context.secrets.mask(against.dialogues.get(case_id, [])) if against else []
        is_comparable = _prompts(stored) == _prompts(dialogue)
        samples.append(JudgeSample(case_id, rubrics[case_id], dialogue, stored if is_comparable else None))
    if against and samples and all(sample.stored is None for sample in samples):
        why = against.error or f"no sampled case passed with the same prompts in {against.name}"
        opinions.errors.append(f"nothing was compared: {why}")
    opinions.cases = client.judge_all(samples, jobs)
    _sum_up(opinions, client, config.price)


def _prompts(dialogue: Dialogue) -> list[str]:
    return [message["user"] for message in dialogue if "user" in message]


def _sum_up(opinions: Opinions, client: JudgeClient, price: Price | None) -> None:
    opinions.averages = averages([case.rating for case in opinions.cases if case.rating])
    if chosen := Counter(case.comparison.preferred for case in opinions.cases if case.comparison):
        opinions.preferences = {preferred: chosen[preferred] for preferred in PREFERENCES}
    if counted := [c for c in client.completions if (c.input_tokens, c.output_tokens) != (None, None)]:
        taken, given = sum(c.input_tokens or 0 for c in counted), sum(c.output_tokens or 0 for c in counted)
        opinions.tokens, opinions.cost_usd = taken + given, price.of(taken, given) if price else None


def _masked(opinions: Opinions, secrets: Secrets) -> Opinions:
    opinions.model, opinions.errors = secrets.mask(opinions.model), secrets.mask(opinions.errors)
    for case in opinions.cases:
        case.error = secrets.mask(case.error)
        for view in (case.rating, case.comparison):
            if view:
                view.reason = secrets.mask_text(view.reason)
    return opinions
