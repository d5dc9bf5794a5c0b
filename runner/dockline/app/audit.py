"""The `audit` command, which sweeps the tools for access bugs."""

from collections.abc import Callable

from dockline.app.pipeline import GateOptions, Pipeline
from dockline.audit.runner import AuditOptions, Progress, run_audit
from dockline.formats.errors import FieldError
from dockline.formats.report import Report
from dockline.run.case_runner import RunOptions
from dockline.run.plan import SuiteFiles, load_plan
from dockline.run.variants import variant_plans


def audit(
    pipeline: Pipeline,
    files: SuiteFiles,
    options: RunOptions,
    sweep: AuditOptions,
    progress: Progress,
    warn: Callable[[str], object],
) -> Report:
    """Its failures all break invariants, so no decision or baseline applies to them."""
    pipeline.start(GateOptions(reviews=False))
    plan = load_plan(*files, needs_cases=False)
    [plan] = variant_plans(plan, options.variants) if options.variants else [plan]
    if not plan.suite.has_tools:
        plan.source.refuse([FieldError((), 'missing key "tools", which says what to audit')])
    service = plan.suite.tools.capabilities
    if not (service.in_process or sweep.read_only) and any(t.effect == "write" for t in plan.policy.tools.values()):
        not_undone = "" if service.resets else ', and the suite has no "reset" to undo them'
        warn(f"the audit's writes are real{not_undone}; use test data, or --read-only")
    report, viewed = run_audit(plan, options, sweep, pipeline.secrets, progress)
    return pipeline.write(pipeline.gate(report, viewed), viewed=viewed)
