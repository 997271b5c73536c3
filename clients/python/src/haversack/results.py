"""What calls return. Times are ISO 8601 text, and a `version` is what a later `if_version` names."""

import re
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, TypeVar

from .json_text import Json

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Result = TypeVar("Result", bound="DataclassInstance")


def parse(kind: type[Result], answer: Json, **given: object) -> Result:
    """Members that a later service adds are passed over."""
    members = {re.sub("([A-Z])", r"_\1", name).lower(): value for name, value in answer.items()} | given
    return kind(**{each.name: members[each.name] for each in fields(kind) if each.name in members})


@dataclass(frozen=True)
class Commit:
    """What a write to a log did. `first` is the position of the first entry added, and `count` the new length."""

    first: int
    count: int
    version: str


@dataclass(frozen=True)
class HistoryPage:
    """A window of a log, oldest first. `first` is its position, and `count` the whole log's length."""

    entries: list[Json]
    first: int
    count: int
    version: str


@dataclass(frozen=True)
class LogInfo:
    """What is known of a log without reading it."""

    name: str
    count: int
    version: str
    updated_at: str


@dataclass(frozen=True)
class HistoryMatch:
    """An entry that a search matched. `session` is there when the search covered many."""

    position: int
    preview: str
    session: str | None = None


@dataclass(frozen=True)
class Document:
    """A state document, or a value beside a log."""

    value: Json
    version: str


@dataclass(frozen=True)
class SessionInfo:
    """A session's record."""

    id: str
    version: str
    created_at: str
    updated_at: str
    title: str | None = None
    metadata: dict[str, Json] | None = None
    expires_at: str | None = None


@dataclass(frozen=True)
class SessionList:
    """A page of sessions. `cursor` is None on the last, and `unreadable` names records that could not be read."""

    sessions: list[SessionInfo]
    cursor: str | None = None
    unreadable: list[dict[str, str]] = field(default_factory=list)


@dataclass(frozen=True)
class WrittenFile:
    """A file as a write left it."""

    path: str
    size: int
    version: str


@dataclass(frozen=True)
class FileInfo(WrittenFile):
    """What is known of a file without reading it."""

    content_type: str
    modified_at: str


@dataclass(frozen=True)
class FileContent:
    """A file's bytes."""

    content: bytes
    content_type: str
    version: str


@dataclass(frozen=True)
class DirectoryEntry:
    """`type` is "file" or "directory". `invalid` says why a name that another tool wrote cannot be addressed."""

    name: str
    type: str
    size: int | None = None
    version: str | None = None
    modified_at: str | None = None
    invalid: str | None = None


@dataclass(frozen=True)
class LineMatch:
    """A line that a search matched. Lines count from 1."""

    line: int
    text: str


@dataclass(frozen=True)
class FileMatches:
    """The lines of one file that a search matched, and the text around the first match."""

    path: str
    snippet: str
    matches: list[LineMatch]


@dataclass(frozen=True)
class FileSearch:
    """All that a search found. `skipped` gives the reason for each text file that could not be searched."""

    results: list[FileMatches]
    skipped: dict[str, str]


@dataclass(frozen=True)
class Link:
    """A URL that works without a token."""

    url: str
    expires_at: str
