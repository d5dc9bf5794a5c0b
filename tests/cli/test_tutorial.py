"""Follows docs/tutorial.md as a reader would: writes its files, makes its edit, and types its commands."""

import re
import shlex
from pathlib import Path

from tests.support import ROOT, write

BLOCKS = re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.S | re.M)


def apply_diff(file, diff):
    old, new = ("".join(line[1:] for line in diff.splitlines(True) if line[0] == sign) for sign in "-+")
    assert file.read_text().count(old) == 1
    file.write_text(file.read_text().replace(old, new))


def test_the_agent_passes_and_then_fails_with_the_output_shown(cli):
    codes = []
    for language, file, text in BLOCKS:
        if language == "diff":
            apply_diff(Path(file), text)
        elif language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
                if command == "echo $?":
                    assert int(shown) == codes[-1]
                    continue
                program, *arguments = shlex.split(command)
                assert program == "dockline"
                finished = cli(*arguments)
                assert (finished.out, finished.err) == (shown, "")
                codes.append(finished.code)
        else:
            write(file, text)
    assert codes == [0, 1]
