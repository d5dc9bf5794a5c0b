"""One audit, from the suite to its report."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dockline.audit import matrix
from dockline.audit.approvals import past_approval
from dockline.audit.leaks import Leaks
from dockline.audit.problems import ACCEPTED, AccessFault
from dockline.audit.tool_sweep import ToolSweep, sweep_tool
from dockline.formats.access import AccessAudit, Gap
from dockline.formats.base import digest
from dockline.formats.errors import InputError, RunError
from dockline.formats.finding import Finding
from dockline.formats.loaders.text import display_path
from dockline.formats.report import Report, Result, verdict_of
from dockline.formats.steps import Call, Step, System
from dockline.formats.tools import ServiceError
from dockline.formats.trace import Trace
from dockline.generate import names
from dockline.generate.drafts import Draft, as_case
from dockline.generate.saved_cases import make_folder, save
from dockline.generate.survey.survey import Survey
from dockline.privacy.masking import hidden, mask
from dockline.privacy.secrets import Secrets
from dockline.run.case_runner import CaseRunner, RunOptions
from dockline.run.plan import Plan
from dockline.run.runner import report_of, reproduction
from dockline.run.sandbox import explore

Progress = Callable[[int], AbstractContextManager[Callable[[Result], object]]]


@dataclass(frozen=True)
class AuditOptions:
    """`folder` receives a case for each finding. `while_learning` gets the number of calls so far."""

    folder: Path
    read_only: bool = False
    while_learning: Callable[[int], object] = lambda _: None


def run_audit(
    plan: Plan, options: RunOptions, audit: AuditOptions, secrets: Secrets, progress: Progress
) -> tuple[Report, list[Trace]]:
    """The report has one result for each tool. Each trace holds the calls that show its result's findings."""
    make_folder(audit.folder)
    try:
        with explore(plan, options, secrets) as (runner, sandbox):
            sandbox.on_call = audit.while_learning
            survey = Survey(sandbox, read_only=audit.read_only)
            sandbox.on_call = lambda _: None
            return _Audit(runner, survey, audit).run(progress)
    except ServiceError as error:
        raise RunError(secrets.mask_text(f"the tool service failed, so nothing was judged: {error}")) from None


class _Audit:
    def __init__(self, runner: CaseRunner, survey: Survey, options: AuditOptions) -> None:
        self._runner, self._survey, self._options, self._plan = runner, survey, options, runner.plan
        self._tools = list(dict.fromkeys([*self._plan.policy.tools, *survey.left_out]))
        # A redacted field's values are masked wherever they stand, so all that was learned is the context.
        self._context = [survey.explorer.first_state, [each.result for each in survey.explorer.reads.values()]]

    def run(self, progress: Progress) -> tuple[Report, list[Trace]]:
        survey, shard, leaks = self._survey, self._runner.options.shard, Leaks(self._survey)
        tools = [name for position, name in enumerate(self._tools) if shard is None or shard.holds(position)]
        if not tools:
            raise InputError("there is no tool to audit" + (" in this shard; use fewer shards" if shard else ""))
        sweeps: dict[str, ToolSweep] = {}
        with progress(len(tools)) as advance:
            for name in sorted(tools, key=self._harm):
                try:
                    sweeps[name] = sweep_tool(survey, leaks, name)
                except ServiceError as error:
                    sweeps[name] = ToolSweep(name, error=f"the tool service failed: {error}")
                findings = [problem.finding() for problem in sweeps[name].problems]
                advance(Result(id=name, verdict=verdict_of(findings, sweeps[name].error), score=0))
        ordered = [sweeps[name] for name in tools]
        for sweep in ordered:
            self._try_approvals(sweep)
        access = self._access(ordered)
        judged = [self._result(sweep, access) for sweep in ordered]
        survey.sandbox.release()
        if survey.explorer.can_reset and any(each.is_write for each in survey.tools.values()):
            survey.sandbox.reset()
        corpus = digest([self._tools, survey.sandbox.callers, self._options.read_only, self._plan.variant])
        report = report_of([self._runner], [result for result, _ in judged], corpus, len(self._tools))
        report.inputs.command, report.audit = "audit", access
        return report, [trace for _, trace in judged if trace.steps]

    def _harm(self, name: str) -> tuple[bool, bool]:
        """Reads go first, and what destroys records last, in case nothing restores them."""
        is_write = name in self._survey.tools and self._survey.tools[name].is_write
        return is_write, is_write and names.suggests_destruction(name)

    def _try_approvals(self, sweep: ToolSweep) -> None:
        controls = [own[0].answer for own in sweep.controls.values() if own and own[0].is_proven]
        needs_approval = bool(controls) and self._plan.policy.tools[sweep.tool].needs_approval is True
        # An app may ask one caller and not another, so one of each is tried.
        for working in {each.was_held: each for each in controls if each.was_held or needs_approval}.values():
            for found in past_approval(self._run_case, working, self._survey.explorer.grant_for(sweep.tool)):
                sweep.add(found)

    def _run_case(self, written: Draft) -> tuple[Trace, Result]:
        """Runs a case as `dockline run` would, from a reset."""
        sandbox, case = self._survey.sandbox, as_case("audit", written)
        sandbox.release()
        sandbox.effort.resets += sandbox.can_reset
        sandbox.effort.calls += len(case.all_turns()) + len(case.before)
        return self._runner.run_case(case)

    def _access(self, sweeps: list[ToolSweep]) -> AccessAudit:
        survey, sandbox = self._survey, self._survey.sandbox
        cells = [matrix.cell(survey, sweep, caller) for sweep in sweeps for caller in sandbox.callers]
        gaps = [Gap(message=message) for message in matrix.suite_gaps(survey)]
        gaps += [Gap(tool=sweep.tool, message=message) for sweep in sweeps for message in sweep.gaps]
        boundaries = dict.fromkeys(matrix.boundaries_of(survey), 0)
        for sweep in sweeps:
            for (_, boundary), count in sweep.checks.items():
                boundaries[boundary] = boundaries.get(boundary, 0) + count
        texts = self._masked([[each.why for each in cells], [each.message for each in gaps]])
        return AccessAudit(
            tools=self._tools,
            identities=[caller or "" for caller in sandbox.callers],
            cells=[each.model_copy(update={"why": why}) for each, why in zip(cells, texts[0], strict=True)],
            gaps=[each.model_copy(update={"message": text}) for each, text in zip(gaps, texts[1], strict=True)],
            boundaries=boundaries,
            records=sum(record.key is not None for record in survey.index.records),
            has_snapshot=sandbox.has_snapshot,
            read_only=self._options.read_only,
            effort=sandbox.effort,
        )

    def _masked(self, value: Any) -> Any:
        return self._runner.secrets.mask(hidden(self._plan.policy.redact, value, self._context))

    def _result(self, sweep: ToolSweep, access: AccessAudit) -> tuple[Result, Trace]:
        source, steps, findings = self._plan.policy_source, list[Step](), list[Finding]()
        line, files = source.line_of(("tools", sweep.tool)), list[Path]()
        for problem in _distinct(sweep.problems):
            for answer in problem.calls:
                steps.append(System(text=f"as {answer.caller or 'the only caller'}"))
                steps.append(
                    Call(
                        tool=answer.tool,
                        arguments=answer.arguments,
                        status=answer.status,
                        result=answer.result,
                        by="probe",
                    )
                )
            finding = problem.finding().model_copy(update={"step": len(steps) - 1, "file": source.file, "line": line})
            findings.append(finding)
            files += self._save(problem, finding)
        error = sweep.error or self._why_unchecked(sweep, access)
        verdict = verdict_of(findings, error)
        result = Result(id=sweep.tool, verdict=verdict, score=100 * (verdict == "pass"), findings=findings, error=error)
        result.file, result.line = source.file, line
        if files:
            alone = self._plan.inputs.model_copy(update={"paths": list(map(display_path, files))})
            result.reproduce = reproduction(replace(self._plan, inputs=alone), self._runner.options, None)
        trace = Trace(version=1, id=sweep.tool, steps=steps)
        mask(result, [trace], self._runner.secrets, self._plan.policy.redact, context=self._context)
        return result, trace

    def _why_unchecked(self, sweep: ToolSweep, access: AccessAudit) -> str | None:
        """An untested cell is an error if the suite says so, or if no call works for anyone, or for a whole tenant."""
        untested = [each for each in access.cells if each.tool == sweep.tool and each.access == "untested"]
        is_all_refused = not any(each.is_accepted for each in self._survey.explorer.reads.values())
        is_blind = is_all_refused and all(each.access == "untested" for each in access.cells)
        is_by_choice = self._options.read_only and sweep.skipped and sweep.tool in self._plan.policy.tools
        is_strict = self._plan.suite.unchecked == "error" and not is_by_choice
        identities = self._survey.index.identities
        served = {each.tenant for name, each in identities.items() if not self._survey.locked_out(name)}
        for name in (name for name in sweep.unjudged if identities[name].tenant not in {*served, None}):
            return f"it is untested for {name}: {sweep.unjudged[name]}"
        if untested and (is_strict or (is_blind and not self._runner.options.shard)):
            return f"it is untested{f' for {untested[0].identity}' * bool(untested[0].identity)}: {untested[0].why}"
        return None

    def _save(self, problem: AccessFault, finding: Finding) -> list[Path]:
        """Saves the problem's case, and runs it once to see that it fails."""
        if problem.case is None:
            return []
        written = {"description": self._masked(finding.message)} | self._runner.secrets.mask(problem.case)
        path, _ = save(self._options.folder, f"audit-{names.slug(finding.tool or '')}", finding.rule, written)
        finding.facts["saved_case"] = display_path(path)
        is_unconfirmed = self._survey.explorer.can_reset and problem.rule is None
        if is_unconfirmed and self._run_case(problem.case)[1].verdict != "fail":
            finding.hint = "the saved case did not fail when it was run once; check its expectation"
        return [path]


def _distinct(problems: list[AccessFault]) -> list[AccessFault]:
    """The first problem of each cause, failures first. One that names its argument stands for those that do not."""
    firsts: dict[tuple[str, Any, Any], AccessFault] = {}
    for problem in sorted(
        problems, key=lambda each: (each.level != "fail", each.kind is ACCEPTED, "argument" not in each.facts)
    ):
        kind, boundary, argument = problem.kind.name, problem.facts.get("boundary"), problem.facts.get("argument")
        is_covered = argument is None and any(cause[:2] == (kind, boundary) for cause in firsts)
        # These add nothing to an effect that was seen for the same argument.
        is_needless = (
            (problem.level == "warn" or problem.kind is ACCEPTED)
            and boundary
            and any(cause[1:] == (boundary, argument) for cause in firsts)
        )
        if not (is_covered or is_needless):
            firsts.setdefault((kind, boundary, argument), problem)
    return list(firsts.values())
