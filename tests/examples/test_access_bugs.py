import re

import pytest

from tests.examples.access_bugs import FLEET, HIRING, bugs_of


@pytest.mark.parametrize("example", [HIRING, FLEET], ids=lambda example: example.name)
def test_the_table_of_bugs_lists_each_switch_in_the_source(example):
    source = "".join(path.read_text(encoding="utf-8") for path in example.iterdir() if path.suffix in (".py", ".ts"))
    assert {bug.name for bug in bugs_of(example)} == set(re.findall(r'\bbug\("(.+?)"\)', source))
