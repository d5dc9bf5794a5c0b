"""The suggested cases, as a case file in `--out`."""

from itertools import count
from pathlib import Path
from textwrap import indent

from dockline.formats.errors import Diagnostic, InputError
from dockline.formats.loaders.text import display_path
from dockline.formats.mutation import Mutant
from dockline.run.plan import Plan

_HEAD = "# Drafted by `dockline mutate`. Read each case before you keep it.\nversion: 1\ncases:\n"


class CaseFileOut:
    """Removes the file of an earlier run, unless this run reads its cases from it."""

    def __init__(self, folder: Path, plan: Plan) -> None:
        read = {entry.source.path.resolve() for entry in plan.entries}
        paths = (folder / f"suggested-cases{f'-{number}' if number > 1 else ''}.yaml" for number in count(1))
        self.path = next(path for path in paths if path.resolve() not in read)
        self._replace("")

    def write(self, mutants: list[Mutant]) -> bool:
        """Whether there was any case to write."""
        cases = dict.fromkeys(indent(mutant.suggestion.yaml, "  ") for mutant in mutants if mutant.suggestion)
        self._replace(_HEAD + "\n".join(cases) if cases else "")
        return bool(cases)

    def _replace(self, text: str) -> None:
        try:
            self.path.unlink(missing_ok=True)
            if text:
                self.path.write_text(text, encoding="utf-8", newline="\n")
        except OSError as error:
            raise InputError(Diagnostic(f"cannot be written: {error.strerror}", display_path(self.path))) from None
