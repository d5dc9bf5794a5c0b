"""Makes repeated trace ids unique, using a few bytes for each trace."""

from collections import defaultdict
from hashlib import blake2b


class UniqueIds:
    def __init__(self) -> None:
        # A set of a million ids would take 100 MB. These are their hashes, in buckets that stay short.
        self._buckets: defaultdict[bytes, bytearray] = defaultdict(bytearray)
        self._counts: dict[str, int] = {}

    def suffix_for(self, name: str) -> str:
        """The suffix that makes this id unique: none at first, then `~2`, `~3` and so on."""
        if self._claim(name):
            return ""
        count = self._counts.get(name, 1) + 1
        while not self._claim(f"{name}~{count}"):
            count += 1
        # An archive that was given twice must not cost an entry for each id.
        if count > 4:
            self._counts[name] = count
        return f"~{count}"

    def _claim(self, name: str) -> bool:
        hashed = blake2b(name.encode(errors="surrogatepass"), digest_size=12).digest()
        bucket, mark = self._buckets[hashed[:2]], hashed[2:]
        if mark in bucket:
            return False
        bucket += mark
        return True
