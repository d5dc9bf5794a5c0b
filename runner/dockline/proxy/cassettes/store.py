"""The folder of cassettes: one JSON file for each case."""

import hashlib
import json
import re
from pathlib import Path

from dockline.formats.cassette import Cassette
from dockline.formats.errors import InputError
from dockline.formats.loaders.documents import read_source
from dockline.formats.loaders.text import display_path
from dockline.host.files import write_whole
from dockline.privacy.secrets import Secrets
from dockline.proxy.cassettes.session import CassetteError
from dockline.text.values import quote

MAX_FILE_MIB = 256
_PORTABLE_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|\Z))[a-z0-9][a-z0-9._-]{0,99}\Z")
# The parts that hold what the agent, the model or the service said. The rest is the format's own.
_SPOKEN = {
    *("path", "body", "tool", "arguments", "value", "result", "error", "raw"),
    *("description", "input_schema", "state", "attributes"),
    *("introduction", "params", "progress"),
}


class CassetteStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path_of(self, case_id: str) -> Path:
        """Two ids never share a file, also where file names ignore case."""
        if _PORTABLE_NAME.match(case_id):
            return self.folder / f"{case_id}.json"
        readable = re.sub("[^a-z0-9]+", "-", case_id.lower()).strip("-")[:60] or "case"
        return self.folder / f"{readable}~{hashlib.sha256(case_id.encode()).hexdigest()[:12]}.json"

    def load(self, case_id: str) -> Cassette:
        cassette = self.read(path := self.path_of(case_id))
        self.check_case(cassette, path, case_id)
        return cassette

    def read(self, path: Path) -> Cassette:
        if not path.exists():
            raise CassetteError(f"there is no cassette at {display_path(path)}; record one with --record")
        try:
            return read_source(path, MAX_FILE_MIB).validate(Cassette)
        except InputError as error:
            raise CassetteError(f"the cassette cannot be read: {error.problems[0]}") from None

    def check_case(self, cassette: Cassette, path: Path, case_id: str) -> None:
        if cassette.case != case_id:
            raise CassetteError(
                f"{display_path(path)} was recorded for the case {quote(cassette.case)}; record it again"
            )

    def save(self, cassette: Cassette, secrets: Secrets) -> None:
        path = self.path_of(cassette.case)
        text = json.dumps(_masked(cassette.to_json(), secrets), indent=2, ensure_ascii=False) + "\n"
        try:
            write_whole({path: [text]})
        except OSError as error:
            raise CassetteError(f"the cassette cannot be written to {display_path(path)}: {error.strerror}") from None


def _masked(part: object, secrets: Secrets) -> object:
    if isinstance(part, dict):
        return {key: secrets.mask(value) if key in _SPOKEN else _masked(value, secrets) for key, value in part.items()}
    return [_masked(member, secrets) for member in part] if isinstance(part, list) else part
