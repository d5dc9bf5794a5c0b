import re

from tests.support import ROOT


def test_the_engine_names_nothing_of_the_warehouse():
    names = re.compile(r"acme|globex|widget|gadget|\bskus?\b|wave\.|waveNumber|inventory\.|aisle", re.IGNORECASE)
    files = [file for file in (ROOT / "runner/dockline").rglob("*.*") if file.suffix in (".py", ".js", ".html")]
    assert len(files) > 100
    assert [file.name for file in files if names.search(file.read_text(encoding="utf-8"))] == []
