"""Each agent session's files and conversation history, kept by a Haversack service."""

from importlib import import_module
from typing import TYPE_CHECKING

from .client import Haversack, Session
from .errors import HaversackError, InvalidInput
from .files import Append, Edit, Replace, ReplaceLine, Workspace
from .history import History
from .json_text import Json
from .results import (
    Commit,
    DirectoryEntry,
    Document,
    FileContent,
    FileInfo,
    FileMatches,
    FileSearch,
    HistoryMatch,
    HistoryPage,
    LineMatch,
    Link,
    LogInfo,
    SessionInfo,
    SessionList,
    WrittenFile,
)
from .state import State
from .tokens import sign_token
from .transport import Token

__all__ = [
    "Append",
    "Commit",
    "DirectoryEntry",
    "Document",
    "Edit",
    "FileContent",
    "FileInfo",
    "FileMatches",
    "FileSearch",
    "Haversack",
    "HaversackError",
    "History",
    "HistoryMatch",
    "HistoryPage",
    "InvalidInput",
    "Json",
    "LineMatch",
    "Link",
    "LogInfo",
    "Replace",
    "ReplaceLine",
    "Session",
    "SessionInfo",
    "SessionList",
    "State",
    "Token",
    "Workspace",
    "WrittenFile",
    "sign_token",
]

# These need Agent Framework, so they are imported only when they are asked for.
if TYPE_CHECKING:
    from .agent_framework import HaversackFiles as HaversackFiles
    from .agent_framework import HaversackHistory as HaversackHistory
    from .agent_framework import HaversackSessions as HaversackSessions
    from .agent_framework import SessionFiles as SessionFiles
else:

    def __getattr__(name: str) -> object:
        if name in ("HaversackFiles", "HaversackHistory", "HaversackSessions", "SessionFiles"):
            return getattr(import_module(".agent_framework", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
