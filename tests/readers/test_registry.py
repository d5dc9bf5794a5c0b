import pkgutil

import pytest

from dockline.readers import formats

FUNCTIONS = {
    "trace": {"recognises", "read"},
    "message": {"is_message", "read"},
    "runs": {"runs_in", "read_run"},
    "spans": {"is_record", "spans_of"},
    "session": {"is_entry", "read"},
}


@pytest.mark.parametrize("reader", formats.READERS, ids=lambda reader: reader.name)
def test_a_reader_has_the_functions_of_its_kind(reader):
    assert FUNCTIONS[reader.kind] <= vars(reader.load()).keys()


def test_every_reader_module_is_listed_under_a_name_of_its_own():
    modules = {module.name for module in pkgutil.iter_modules(formats.__path__)} - {"arh_shortcut"}
    named = {reader.module: reader.name for reader in formats.READERS}
    assert sorted(named) == sorted(modules)
    # Codex's lines wrap Responses items, and go by that format's name.
    assert named.pop("codex") == "openai-responses"
    assert named.pop("otel_logs") == "otel"
    assert len(set(named.values())) == len(named)
