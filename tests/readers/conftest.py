import json

import pytest

from tests.support import write


@pytest.fixture
def convert(cli):
    def read(value, *flags):
        finished = cli("convert", write("chat.json", value), *flags)
        return [json.loads(line) for line in finished.out.splitlines()]

    return read
