"""Loading the base's gate as data."""

from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from dockline.agents.context import AgentContext
from dockline.formats.errors import InputError
from dockline.formats.loaders.documents import Source, load, read_source
from dockline.formats.suite import Suite
from dockline.gate.loosening.tree import Tree
from dockline.privacy.secrets import Secrets
from dockline.run.plan import Plan, load_plan
from dockline.run.variants import variant_plans
from dockline.tools.mock import ServiceFile


@dataclass(frozen=True)
class Gate:
    """One variant of a suite, or the suite itself."""

    plan: Plan
    mock: tuple[ServiceFile, Source] | None

    @classmethod
    def of(cls, plan: Plan) -> "Gate":
        mock = plan.suite.tools.mock
        return cls(plan, load(plan.source.resolve(mock), ServiceFile) if mock else None)

    @property
    def context(self) -> AgentContext:
        return AgentContext(self.plan.source, Secrets())


def is_suite(path: Path) -> bool:
    with suppress(InputError):
        data = read_source(path, 1).data
        return isinstance(data, dict) and data.keys() >= {"version", "policy", "cases"}
    return False


def predecessor(tree: Tree, suite: Path, others: list[Path]) -> Path | None:
    """The base's suite that has gone from the working tree and is most like this one."""
    gone = [path for path in others if not is_suite(tree.workspace / path.relative_to(tree.root))]
    lines = suite.read_bytes().splitlines()
    return max(gone, key=lambda old: SequenceMatcher(None, old.read_bytes().splitlines(), lines).ratio(), default=None)


def base_gates(tree: Tree, suite_path: Path, candidate: Plan) -> list[Gate]:
    """`--policy` and `--cases` stand for the base's files of those names, if it has them. Raises InputError."""
    suite, source = load(suite_path, Suite)
    for path in (suite.policy, *suite.cases, *(variant.policy for variant in suite.variants.values())):
        if path:
            tree.fetch(source.resolve(path))
    inputs = candidate.inputs
    cases = [twin for path in inputs.paths if (twin := tree.base_path_of(Path(path))).exists()]
    policy = tree.base_path_of(Path(inputs.policy)) if inputs.policy else None
    plans = variant_plans(load_plan(suite_path, cases, policy if policy and policy.exists() else None))
    for plan in plans:
        for path in (plan.suite.tools.mock, plan.suite.agent.system if plan.suite.agent else None):
            if path:
                tree.fetch(source.resolve(path))
    return [Gate.of(plan) for plan in plans]
