"""Rewrites the text files after a finding was reworded: uv run python -m tests.rules.findings.update"""

from importlib import import_module
from pathlib import Path

from tests.rules.findings.scenes import told

if __name__ == "__main__":
    for file in sorted(Path(__file__).parent.glob("test_*.py")):
        scenes = import_module(f"{__package__}.{file.stem}").SCENES
        blocks = ("\n".join([name, *told(scene())]) for name, scene in scenes.items())
        file.with_suffix(".txt").write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
