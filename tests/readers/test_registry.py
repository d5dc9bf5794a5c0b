import pkgutil

import pytest

from dockline.readers import formats

FUNCTIONS = {
    "trace": {"recognises", "read"},
    "message": {"is_message", "read"},
    "runs": {"runs_in", "read_run"},
    "session": {"is_entry", "read"},
}


@pytest.mark.parametrize("reader", formats.READERS, ids=lambda reader: reader.name)
def test_a_reader_has_the_functions_of_its_kind(reader):
    assert FUNCTIONS[reader.kind] <= vars(reader.load()).keys()


def test_every_reader_module_is_listed_under_a_name_of_its_own():
    modules = {module.name for module in pkgutil.iter_modules(formats.__path__)} - {"arh_shortcut"}
    assert sorted({reader.name: reader.module for reader in formats.READERS}.values()) == sorted(modules)
