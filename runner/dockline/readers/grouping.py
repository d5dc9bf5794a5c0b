"""Groups the records of a file into traces."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from dockline.formats.errors import Diagnostic
from dockline.readers import conversation
from dockline.readers.accounting.shapes import shapes_in
from dockline.readers.exports import Exported, as_log_line, exported, page_of_records
from dockline.readers.formats import READERS, marked, openai_responses
from dockline.readers.identity import identified, read_record
from dockline.readers.messages import is_response
from dockline.readers.node import EmptyError, Node, NodeList, Reading, UnreadableError, has_wildcard, select
from dockline.readers.options import NO_SESSIONS, ReadOptions
from dockline.readers.parts import is_bookkeeping
from dockline.readers.records import Record
from dockline.readers.spans.decode import Span, holds_spans, spans_in
from dockline.readers.streams import is_chunk
from dockline.text.values import quote

_TRACE_READERS = {reader.name: reader.load() for reader in READERS if reader.kind == "trace"}
_SESSION_KEYS = ("sessionId", "session_id", "conversation_id", "thread_id", "threadId", "chatId")
_LISTS = ("sessions", "chats", "threads", "conversations", "stream")
_IN_SPANS = (None, "otel", *(reader.name for reader in READERS if reader.attribute))
_MAX_OPENING = 100
# A log service puts its own objects around each record, and around a page of them.
_MAX_ENVELOPES = 1

Found = Reading | UnreadableError | Span | Exported


class _UnknownShapeError(UnreadableError):
    pass


class FileReader:
    def __init__(self, file: str, options: ReadOptions, first_number: int = 0) -> None:
        self._options = options
        self._file = file
        self._session_paths = [path for path in options.session_by if path != NO_SESSIONS]
        self.number = first_number
        self.has_loose_messages = False

    def _next_id(self) -> str:
        self.number += 1
        return f"{self._file}#{self.number - 1}"

    def read(self, records: Iterable[Record]) -> Iterator[Found]:
        """Yields the file's traces. Spans are yielded as they are, since their trace may go on in another file."""
        at = self._options.at
        chosen = records if at is None else (found for r in records for found in _pointed_at(r, at))
        return self._group(_message_first(iter(chosen)))

    def _group(self, records: Iterable[Record], holder: Node | None = None) -> Iterator[Found]:
        """Yields whole traces at once. Loose messages are held to the end, and form one trace for each session."""
        sessions: dict[str | None, list[Node]] = {}
        damage: dict[str | None, Diagnostic] = {}
        session = None
        is_picked = holder is None and self._options.at is not None
        # In a list of messages, any other record is a damaged part of that conversation.
        is_loose = holder is not None and _is_conversation(holder)
        for record in records:
            if isinstance(record, Diagnostic):
                if sessions:
                    damage.setdefault(session, record)
                else:
                    yield UnreadableError(record, self._next_id())
            elif runs := self._runs_in(record):
                yield from (read_record(read, run, self._next_id(), self._options) for read, run in runs)
            elif export := exported(record, self._options.format):
                yield export
            elif reader := self._document_reader(record):
                yield read_record(reader, record, self._next_id(), self._options)
            elif self._options.format in _IN_SPANS and holds_spans(record):
                yield from self._spans_in(record)
            elif conversation.is_entry(record) or (is_loose and not _is_complete(record)):
                is_loose, named = True, self._session_of(record)
                if not named and is_picked:
                    # A message that `--at` picked out of a row belongs to the session that the row names.
                    named = next(filter(None, map(self._session_of, record.lineage())), None)
                self.has_loose_messages |= holder is None
                if named and session is None:
                    sessions = {named: sessions.get(None, [])}
                    damage = dict.fromkeys([named], damage[None]) if damage else {}
                session = named or session
                sessions.setdefault(session, []).append(record)
            elif record.value == []:
                yield EmptyError(record.problem("holds no trace"), self._next_id())
            elif isinstance(record.value, list):
                yield from _one_if_all_unknown(list(self._group(record, record)))
            elif conversation.is_whole(record):
                yield read_record(self._read_whole, record, self._next_id(), self._options)
            elif lists := self._lists_in(record):
                yield from self._unwrapped(record, lists)
            elif self._options.allows("otel") and (line := as_log_line(record)):
                yield line
            else:
                yield read_record(self._read_other, record, self._next_id(), self._options)
        for name, entries in sessions.items():
            default_id = self._next_id()
            at = holder if holder and len(sessions) == 1 else entries[0]
            # A file of one session's rows goes by the file's name.
            is_named = not is_picked or len(sessions) > 1 or any(map(self._session_of, entries))
            trace_id = name if name and is_named else default_id
            reading = conversation.read_entries(entries, at, trace_id, self._options.format)
            if name in damage:
                reading.trace.error = str(damage[name])
            yield identified(reading, self._options, [holder] if holder else [], entries)

    def _session_of(self, message: Node) -> str | None:
        for path in self._session_paths:
            if named := select(message, path):
                return named[0].label
        return message.first(*_SESSION_KEYS).label

    def _spans_in(self, record: Node) -> Iterator[Found]:
        if page := page_of_records(record, self._options.format):
            yield from self._unwrapped(record, page)
            return
        for span in spans_in(record):
            yield UnreadableError(span, self._next_id()) if isinstance(span, Diagnostic) else span

    def _lists_in(self, record: Node) -> list[Node]:
        """The members of an unknown record that hold spans, a store's conversations, or the events of a stream."""
        members = [member.parsed() for member in record.members().values()]
        listed = (each for each in members if each.key in _LISTS and isinstance(each.value, list))
        held = [each for each in listed if any(conversation.is_whole(item) or is_chunk(item) for item in each)]
        return held or [each for each in members if any(self._has_spans(item, _MAX_ENVELOPES) for item in each)]

    def _has_spans(self, node: Node, depth: int) -> bool:
        if exported(node, self._options.format) or (self._options.format in _IN_SPANS and holds_spans(node)):
            return True
        inner = (item for member in node.members().values() for item in member.parsed())
        return depth > 0 and any(self._has_spans(item, depth - 1) for item in inner)

    def _unwrapped(self, wrapper: Node, lists: list[Node]) -> Iterator[Found]:
        """Reads the records that a page or a store lists. Nothing beside them may hold a call."""
        for held in lists:
            yield from self._group(held, held)
        rest = {key: value for key, value in wrapper.value.items() if key not in {held.key for held in lists}}
        for shape in shapes_in([wrapper.holding(rest)])[:1]:
            message = f"this looks like a {shape.kind}, but it belongs to no trace"
            yield UnreadableError(shape.node().problem(message), self._next_id())

    def _runs_in(self, record: Node) -> list[tuple[Callable[[Node, str], Reading], Node]]:
        modules = marked("runs", record.value, self._options.format)
        return [(module.read_run, run) for module in modules for run in module.runs_in(record)]

    def _document_reader(self, record: Node) -> Callable[[Node, str], Reading] | None:
        if isinstance(record.value, dict):
            for name, module in _TRACE_READERS.items():
                if self._options.format == name or (self._options.format is None and module.recognises(record.value)):
                    return module.read  # type: ignore[no-any-return]
        return None

    def _read_whole(self, record: Node, default_id: str) -> Reading:
        return conversation.read_whole(record, default_id, self._options.format)

    def _read_other(self, record: Node, default_id: str) -> Reading:
        if self._options.format is None and record.first("output", "outputs"):
            from dockline.readers.payloads import read_exchange

            if reading := read_exchange(record, default_id):
                return reading
        found = f"the keys {quote(list(record.value))}" if isinstance(record.value, dict) else quote(record.value, 60)
        wanted = f"the format {self._options.format}" if self._options.format else "any known format"
        hint = ""
        if self._options.at is None:
            from dockline.readers.hints import hint_for

            hint = hint_for(record, self._options.format)
        raise _UnknownShapeError(record.problem(f"not a trace in {wanted}; found {found}{hint}"))


def _message_first(records: Iterator[Record]) -> Iterator[Record]:
    """Moves the bookkeeping that a log opens with behind its first message, to whose conversation it belongs."""
    opening: list[Record] = []
    for record in islice(records, _MAX_OPENING):
        is_entry = isinstance(record, Node) and conversation.is_entry(record)
        opening.insert(0 if is_entry else len(opening), record)
        if (
            is_entry
            or not isinstance(record, Node)
            or not is_bookkeeping(record.value)
            or conversation.is_whole(record)
            or holds_spans(record)
        ):
            break
    return chain(opening, records)


def _one_if_all_unknown(found: list[Found]) -> list[Found]:
    """Reports a list in which nothing is a trace once, and not once for each item."""
    return found[:1] if all(isinstance(item, _UnknownShapeError) for item in found) else found


def _is_conversation(items: Node) -> bool:
    """Whether a list is one conversation. OpenAI responses continue each other, and chat completions do not."""
    return any(map(conversation.is_entry, items)) or all(
        isinstance(item.value, dict) and openai_responses.is_response(item.value) for item in items
    )


def _is_complete(record: Node) -> bool:
    if isinstance(record.value, list):
        return any(map(conversation.is_entry, record))
    return not is_response(record.value) and conversation.is_whole(record)


def _pointed_at(record: Record, path: str) -> Iterator[Record]:
    if isinstance(record, Diagnostic):
        yield record
    elif found := select(record, path):
        yield NodeList.of(record, [each.parsed() for each in found]) if has_wildcard(path) else found[0].parsed()
    elif isinstance(record.value, list):
        yield from (found for item in record for found in _pointed_at(item, path))
    else:
        keys = f"; found the keys {quote(list(record.value))}" if isinstance(record.value, dict) else ""
        yield record.problem(f"--at names {quote(path)}, which this record does not have{keys}")
