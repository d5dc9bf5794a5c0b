"""The cells of the access matrix, and what the suite as a whole leaves untested."""

from collections.abc import Iterator

from dockline.audit.tool_sweep import ToolSweep
from dockline.formats.access import Access, AccessCell
from dockline.generate.survey.record_index import TENANCY
from dockline.generate.survey.survey import Survey
from dockline.run.sandbox import CallerName
from dockline.text.values import quote, shorten


def cell(survey: Survey, sweep: ToolSweep, caller: CallerName) -> AccessCell:
    checks = sum(count for (name, _), count in sweep.checks.items() if name == caller)
    access, why = _access(survey, sweep, caller, checks)
    return AccessCell(tool=sweep.tool, identity=caller or "", access=access, why=why, checks=checks)


def _access(survey: Survey, sweep: ToolSweep, caller: CallerName, checks: int) -> tuple[Access, str]:
    if problem := next((each for each in sweep.problems if each.caller == caller and each.level == "fail"), None):
        return "broken", problem.finding().message
    if sweep.skipped or sweep.error:
        return "untested", sweep.skipped or f"the sweep did not finish: {shorten(sweep.error or '', 200)}"
    if caller in sweep.unjudged:
        return "untested", sweep.unjudged[caller]
    if caller not in sweep.controls:
        return _without_the_role(survey, sweep, caller, checks)
    held = f"{checks} call{'s' * (checks > 1)} for others' data had no effect"
    if any(each.is_proven for each in sweep.controls[caller]):
        return "allowed", f"its own call works, and {held if checks else 'no record of another was found to try'}"
    if sweep.controls[caller]:
        return "untested", "its own call gets the answer that a missing record gets, so a refusal would prove nothing"
    failure = survey.search.failures.get((sweep.tool, caller, None))
    if checks and failure is None:
        return "refused", f"it has no such record of its own, and {held}"
    working = (each.answer for own in sweep.controls.values() for each in own if each.is_proven)
    if (
        failure
        and failure.is_refused
        and (other := next((a for a in working if a.arguments == failure.arguments), None))
    ):
        return "refused", f"the policy allows it, but the call that works for {other.caller} gave {failure.summary}"
    tried = (
        f"; {quote(failure.arguments, 80)} gave {failure.summary}" if failure else ", as no record of its own is known"
    )
    return "untested", f"no call of its own worked{tried}" + "; a probe in the cases can show one that does" * bool(
        failure
    )


def _without_the_role(survey: Survey, sweep: ToolSweep, caller: CallerName, checks: int) -> tuple[Access, str]:
    same_as = survey.sandbox.same_as
    if alike := [name for name in sweep.controls if same_as[name] == same_as[caller]]:
        return "untested", f"the server cannot tell it from {alike[0]}, who may call the tool"
    if checks and sweep.working:
        reason = "lacks the role" if sweep.tool in survey.sandbox.offered[caller] else "is not offered the tool"
        return "refused", f"it {reason}, and a call like {sweep.working.answer.caller}'s had no effect"
    cause = "no identity may call the tool" if not sweep.controls else "no allowed call could stand beside it"
    return "untested", f"a refusal proves nothing, as {cause}"


def boundaries_of(survey: Survey) -> list[str]:
    """The boundaries that stand between some two of the suite's identities."""
    index, callers = survey.index, survey.sandbox.callers
    found = []
    for position in range(len(index.boundaries)):
        groups: dict[object, set[frozenset[str]]] = {}
        for caller in (each for each in callers if index.own(position, each)):
            tenant = None if position == TENANCY else frozenset(index.own(TENANCY, caller))
            groups.setdefault(tenant, set()).add(frozenset(index.own(position, caller)))
        if position in index.divides or any(len(holders) > 1 for holders in groups.values()):
            found.append("tenant" if position == TENANCY else "owner")
    has_roles = any(len(survey.callers_of(tool)) < len(callers) for tool in survey.tools)
    return [*dict.fromkeys(found), *["role"] * has_roles]


def suite_gaps(survey: Survey) -> Iterator[str]:
    sandbox, index, policy = survey.sandbox, survey.index, survey.sandbox.plan.policy
    for name, first in sandbox.same_as.items():
        if name != first:
            yield f"{name} has the credentials of {first}, so nothing between the two was tested; give each its own"
    boundaries = boundaries_of(survey)
    if "tenant" not in boundaries:
        yield "no two identities have different tenants, so the isolation of tenants was not tested"
    elif sandbox.has_snapshot and TENANCY not in index.divides:
        yield "the snapshot names none of the identities' tenants, so only reads showed whose a record is"
    if "owner" not in boundaries:
        cause = (
            "no two identities of one tenant are different owners"
            if policy.ownership
            else 'the policy has no "ownership"'
        )
        yield f"{cause}, so access to a colleague's records was not tested"
    if not sandbox.has_snapshot:
        yield "with no tools.snapshot, only what the identities' own reads show was seen"
    if survey.explorer.do_reads_change_state:
        yield "the snapshot changes on reads, and such parts were ignored; leave them out, as `run` counts them"
    if sandbox.can_reset and not survey.explorer.can_reset:
        yield "tools.reset makes new ids each time, so it was not used between calls, and saved cases will miss"
    if survey.explorer.soft_refusal:
        yield "some refusals come as ordinary results; set error_result, or `run` takes them for successes"
