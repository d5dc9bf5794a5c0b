"""`run --resume`: which results of a stored run are kept, and whether that run is of today's suite."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from dockline import __version__
from dockline.app.checkout import Checkout, read_checkout
from dockline.formats.base import digest
from dockline.formats.errors import InputError
from dockline.formats.loaders.documents import MAX_FILE_MIB, read_source
from dockline.formats.loaders.text import file_error, read_text
from dockline.formats.report import PolicyFacts, Report, Result
from dockline.formats.sections import Resumed
from dockline.formats.trace import Trace
from dockline.results.folder import OutFolder, StoredReport, load_stored
from dockline.run.case_runner import RunOptions
from dockline.run.corpus import corpus_digest, select
from dockline.run.plan import Plan
from dockline.run.runner import KeptResults, cases_by_variant, inputs_of
from dockline.run.variants import variant_plans
from dockline.text.values import shorten

_FLAGS = {
    "cassettes": "--record or --replay",
    "twin": "--twin",
    "repeat": "--repeat",
    "min_pass": "--min-pass",
    "stats": "--stats",
}


def suite_digest(plan: Plan) -> str:
    """A hash of the suite, and of the mock, routes and system prompt of each variant. Layout does not count."""
    return digest([plan.source.data, *(list(_named_files(variant)) for variant in variant_plans(plan))])


def _named_files(plan: Plan) -> Iterator[Any]:
    agent, resolve = plan.suite.agent, plan.source.resolve
    # A run that needs one of these files says what is wrong with it.
    for name in filter(None, (plan.suite.tools.mock, agent.routes if agent else None)):
        with suppress(InputError):
            yield read_source(resolve(name)).data
    if agent and agent.system:
        with suppress(InputError):
            yield read_text(resolve(agent.system), MAX_FILE_MIB).strip().splitlines()


class StoredRun:
    """The run in a folder. Raises InputError unless it was made from the same files and flags.

    The `ignored` files and folders may have changed.
    """

    def __init__(self, folder: OutFolder, plan: Plan, options: RunOptions, ignored: Sequence[Path]) -> None:
        if not (folder.report.is_file() and folder.traces.is_file()):
            raise file_error(folder.path, "holds no stored run; --resume goes on from the run in the --out folder")
        stored = load_stored(folder.path)
        if difference := next(_differences(stored, plan, options), None) or _code_difference(folder, plan, ignored):
            raise file_error(folder.report, f"cannot be resumed: {difference}; run again without --resume")
        self._attempt = stored.report.resumed.attempt if stored.report.resumed else 1
        self._again = [name for name, result in stored.results.items() if _may_run_again(result)]
        self.kept: KeptResults = {
            name: _as_scored(result, stored) for name, result in stored.results.items() if not _may_run_again(result)
        }

    @property
    def next_attempt(self) -> Resumed:
        return Resumed(attempt=self._attempt + 1, ran_again=self._again, kept=len(self.kept))


def _differences(stored: StoredReport, plan: Plan, options: RunOptions) -> Iterator[str]:
    report, work = stored.report, cases_by_variant(plan, options)
    if report.inputs.command != "run":
        yield f"it is a report of `{report.inputs.command}`"
    if report.dockline != __version__ or report.suite_digest is None:
        yield "another release of Dockline wrote it"
    if report.suite_digest != suite_digest(plan):
        yield "the suite, or its mock, routes or system prompt, has changed"
    policies = {variant.variant: PolicyFacts.of(variant.policy).digest for variant, _ in work}
    if any(policies.get(name, old) != old for name, old in _policy_digests(report).items()):
        yield "the policy has changed"
    if report.corpus_digest != corpus_digest(select(plan.entries, options.case_ids)):
        yield "the cases have changed, or --case chose others"
    ids = {variant.result_id(entry.case) for variant, own in work for entry in own}
    if stored.results.keys() != ids:
        yield "it was run with another --variant or --shard"
    inputs = inputs_of(plan, options)
    if inputs.cassettes == "replay" and work[0][0].suite.tools.in_agent:
        inputs.cassettes = "replay-model"
    for name, flag in _FLAGS.items():
        if getattr(report.inputs, name) != getattr(inputs, name):
            yield f"it was run with another {flag}"


def _code_difference(folder: OutFolder, plan: Plan, ignored: Sequence[Path]) -> str | None:
    """A kept pass says nothing about code that has changed since."""
    near = plan.source.path.parent
    if not folder.checkout.is_file():
        return "it does not record the state of this repository" if read_checkout(near, ignored) else None
    try:
        then = msgspec.json.decode(folder.checkout.read_bytes(), type=Checkout)
    except (OSError, msgspec.DecodeError):
        return f"{folder.checkout.name} beside it cannot be read"
    if (now := read_checkout(near, ignored, then.commit)) is None:
        return f"git cannot compare the files with its commit, {then.commit[:12]}"
    changed = then.changed_in(now)
    return f"these files have changed: {shorten(', '.join(changed), 200)}" if changed else None


def _policy_digests(report: Report) -> dict[str | None, str]:
    return {each.name: each.policy_digest for each in report.variants} or {None: report.policy.digest}


def _may_run_again(result: Result) -> bool:
    """A review that a person rejected is a `fail` too, and another try must not undo their decision."""
    has_failed = {result.verdict, result.scored_verdict} <= {"fail", "error"}
    return has_failed and not result.may_break_invariant


def _as_scored(result: Result, stored: StoredReport) -> tuple[Result, list[Trace]]:
    """The result without the stored run's baseline and decisions, since today's apply."""
    review = result.review and result.review.model_copy(update={"sign_off": None, "lapsed": None})
    review = review if result.scored_verdict == "review" else None
    scored = result.model_copy(update={"verdict": result.scored_verdict, "excused": None, "review": review})
    return scored, stored.runs_of(result)
