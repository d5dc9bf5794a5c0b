import re
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
RUNTIME, GROUPS = PROJECT["project"]["dependencies"], PROJECT["dependency-groups"]
WANTED = {
    "requirements.lock": RUNTIME,
    "requirements-build.lock": GROUPS["build"] + PROJECT["build-system"]["requires"],
    "requirements-dev.lock": RUNTIME + GROUPS["build"] + GROUPS["dev"],
}


def pins(lock):
    text = (ROOT / lock).read_text(encoding="utf-8")
    return set(re.findall(r"^([\w.-]+)==(\S+).*\\\n +--hash=sha256:", text, re.MULTILINE))


@pytest.mark.parametrize("lock", WANTED)
def test_a_lock_satisfies_pyproject(lock):
    locked = pins(lock)
    unmet = [
        str(wanted)
        for wanted in map(Requirement, WANTED[lock])
        if not list(wanted.specifier.filter(pin for name, pin in locked if name == canonicalize_name(wanted.name)))
    ]
    assert unmet == [], "run .ci/lock"


def test_ci_tests_the_versions_that_are_shipped():
    assert pins("requirements.lock") | pins("requirements-build.lock") <= pins("requirements-dev.lock")


@pytest.mark.parametrize("lock", WANTED)
def test_a_lock_names_no_index_or_path(lock):
    assert not re.search(r"^-|^[^#\n]*/", (ROOT / lock).read_text(encoding="utf-8"), re.MULTILINE)
