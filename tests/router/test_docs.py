"""docs/reference/router.md says what the router does."""

import re

import pytest

from dockline.agents.router import GUARDS, load_router
from tests.router.support import Desk
from tests.support import ROOT, write

PAGE = (ROOT / "docs/reference/router.md").read_text(encoding="utf-8")
REPLIES = {
    "Writes": "B-7 is now due on May.",
    "Clarifies": "renew B-7",
    "Asks for a yes": "Answer yes or no.",
    "Asks which one": "Which book?",
}


@pytest.mark.parametrize(("result", "reply"), REPLIES.items())
def test_the_example_file_gives_the_results_in_the_table(tmp_path, result, reply):
    router = load_router(write(tmp_path / "routes.yaml", re.findall(r"```yaml\n(version.*?)```", PAGE, re.DOTALL)[0]))
    [row] = re.findall(rf'^\| (".*") \| {result}', PAGE, re.MULTILINE)
    for prompt in re.findall('"(.*?)"', row):
        desk = Desk(router=router)
        assert reply in desk.say(prompt).text, prompt
        assert (("renew", {"id": "B-7"}) in desk.calls) == (result == "Writes"), prompt


def test_every_guard_is_listed():
    assert re.findall(r"^\| `([\w-]+)` \|", PAGE.partition("## Guards")[2], re.MULTILINE) == list(GUARDS)
