"""Scenes whose whole result, word for word, stands in the text file beside their test file."""

from functools import partial
from pathlib import Path

import pytest

from tests.rules.builders import scored

LONG = "x" * 250


def under(**policy):
    """Gives a function from steps to a scene."""
    return lambda *steps, **fields: partial(scored, policy, *steps, **fields)


def told(result):
    lines = [f"{result.verdict}, score {result.score}" + (f": {result.error}" if result.error else "")]
    for finding in result.findings:
        place = f" at {finding.at}" if finding.at else ""
        clause = f" by {finding.clause.path}" if finding.clause else ""
        lines.append(f"{finding.level} {finding.rule}{place}{clause}: {finding.message} | {finding.expected}")
    return lines


def written(test_file):
    blocks = Path(test_file).with_suffix(".txt").read_text(encoding="utf-8").split("\n\n")
    return {name: lines for name, *lines in map(str.splitlines, blocks)}


def each_scene(test_file, scenes):
    expected = written(test_file)
    assert list(expected) == list(scenes)
    return pytest.mark.parametrize(
        ("scene", "lines"), [(scene, expected[name]) for name, scene in scenes.items()], ids=list(scenes)
    )
