from pathlib import Path

import pytest

CASE = "lookup-own-stock"


@pytest.fixture
def stored(cli):
    assert cli("init", "--example").code == 0
    assert cli("run", "--case", CASE).code == 0


def test_an_unchanged_case_is_shown_step_by_step(cli, stored):
    before = {file.name: file.read_bytes() for file in Path("dockline-out").iterdir()}
    finished = cli("replay", CASE)
    assert finished.code == 0
    assert '   0  user     "How many WIDGET-100 are left?"' in finished.out
    assert 'call     inventory.lookup {"sku": "WIDGET-100"} -> ok' in finished.out
    assert "No difference" in finished.out
    assert before == {file.name: file.read_bytes() for file in Path("dockline-out").iterdir()}


@pytest.mark.parametrize(
    ("files", "old", "new", "cause"),
    [
        ("cases/*.yaml", "How many WIDGET-100 are left?", "How many are left?", "the prompt or routing"),
        ("**/service.yaml", "Aisle-A", "Aisle-C", "the service"),
        ("**/service.yaml", "[A-Z]+-[0-9]+", "[A-Z]{3}-[0-9]+", "a schema"),
        ("policies/*.json", "[A-Z]+-[0-9]+", "[A-Z]{3}-[0-9]+", "a schema"),
        ("policies/*.json", '"Aisle-Z"', '"Aisle-A"', "the scoring"),
        ("cases/*.yaml", "Aisle-A", "Aisle-C", "the scoring"),
    ],
)
def test_the_first_difference_is_traced_to_its_source(cli, stored, files, old, new, cause):
    for path in Path().glob(files):
        path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    finished = cli("replay", CASE)
    assert finished.code in (1, 3)
    assert f"It comes from {cause}." in finished.out


def test_with_nothing_stored(cli):
    assert "do `dockline run` first" in cli("replay", CASE).err


def test_an_unknown_id(cli, stored):
    assert f'did you mean "{CASE}"?' in cli("replay", "lookup-own-stok").err
