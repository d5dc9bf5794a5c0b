"""Usage: skips.py FOLDER TOOL...

Fails if a JUnit file in FOLDER has a test that skipped for want of a tool that was supplied.
"""

import re
import sys
from pathlib import Path
from xml.etree import ElementTree


def main(folder: str, *supplied: str) -> int:
    mentions_one = re.compile(rf"\b(?:{'|'.join(map(re.escape, supplied))})\b", re.IGNORECASE)
    wrongly_skipped = 0
    for file in sorted(Path(folder).glob("*.xml")):
        for test in ElementTree.parse(file).iter("testcase"):
            for skip in test.findall("skipped"):
                reason = skip.get("message", "")
                # A module that skips as a whole has its reason at the end of the element's text.
                if reason == "collection skipped":
                    reason = (skip.text or "").partition("Skipped: ")[2]
                if skip.get("type") != "pytest.xfail" and (tool := mentions_one.search(reason)):
                    print(f"{test.get('classname')}.{test.get('name')} skipped, but {tool[0]} was supplied: {reason}")
                    wrongly_skipped += 1
    return 1 if wrongly_skipped else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
