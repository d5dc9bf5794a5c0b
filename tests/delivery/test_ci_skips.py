import sys

from tests.delivery.support import run
from tests.support import ROOT, write


def test_ci_fails_on_a_skip_for_a_tool_that_it_supplied(tmp_path):
    write(tmp_path / "test_shared.py", 'import pytest\npytest.skip("needs Node", allow_module_level=True)')
    write(tmp_path / "test_one.py", 'import pytest\ndef test_it(): pytest.skip("needs mcp-inspector, exactly")')
    run(sys.executable, "-m", "pytest", "--junitxml", "results.xml", cwd=tmp_path, expect=0)

    def check(*supplied):
        finished = run(sys.executable, ROOT / ".ci/skips.py", tmp_path, *supplied)
        return finished.returncode, len(finished.stdout.splitlines())

    assert check("docker", "act", "shared") == (0, 0)
    assert check("inspector") == (1, 1)
    assert check("inspector", "node") == (1, 2)
