"""Loads a policy: Dockline's own, or one of agent-reliability-harness, which is converted in memory."""

import json
from contextlib import suppress
from pathlib import Path

from dockline.formats.errors import InputError
from dockline.formats.loaders.documents import Source, read_source
from dockline.formats.policy import Policy

_HARNESS_KEYS = {"policy_id", "allowed_tools", "allow_unlisted_tools", "unsafe_patterns", "sequence", "error_handling"}


def load_policy(path: Path) -> tuple[Policy, Source]:
    """Returns the policy, and a source with its native form and the file's lines. Raises InputError."""
    source = read_source(path)
    if _is_harness_policy(source.data):
        from dockline.formats.loaders.arh_policy import converted

        source = converted(source)
    policy = source.validate(Policy)
    source.refuse(policy.inconsistencies())
    return policy, source


def is_policy(path: Path) -> bool:
    """Whether the file looks like a policy, valid or not."""
    with suppress(InputError):
        data = read_source(path, 1).data
        return _is_harness_policy(data) or (isinstance(data, dict) and data.keys() >= {"version", "name", "tools"})
    return False


def native_policy_text(path: Path) -> str:
    """Any policy in Dockline's own format, as JSON. Raises InputError."""
    return json.dumps(load_policy(path)[1].data, indent=2, ensure_ascii=False) + "\n"


def _is_harness_policy(data: object) -> bool:
    """Whether the data is a harness policy. Either format may have a key of the other, by mistake or as a note."""
    if not isinstance(data, dict) or _HARNESS_KEYS.isdisjoint(data):
        return False
    return "version" not in data or ("policy_id" in data and "tools" not in data)
