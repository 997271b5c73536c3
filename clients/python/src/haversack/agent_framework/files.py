"""The framework's file store on a workspace."""

import asyncio
import logging
import re
from weakref import WeakKeyDictionary

from agent_framework import AgentFileStore, FileSearchMatch, FileSearchResult, FileStoreEntry

from ..client import Haversack
from ..errors import HaversackError, InvalidInput
from ..files import Workspace

_logger = logging.getLogger("haversack")

_VERSIONS_KEPT = 1000


class _InvalidPattern(re.error, ValueError):
    """The framework's stores raise `re.error`, and its tools tell the model of a `ValueError`."""


def _relative(path: str) -> str:
    """The framework's stores trim a path and refuse a rooted one. The service checks the rest."""
    path = path.strip()
    if re.match(r"[/\\].|[a-zA-Z]:", path):
        raise InvalidInput("invalid_path", f"The path {path!r} must be relative.")
    return path


class HaversackFiles(AgentFileStore):
    """`HaversackFiles(haversack, session_id)` is a session's files, and `HaversackFiles(workspace)` any workspace.

    The framework edits by reading and then writing, so a write is refused if the file has changed since it was read.
    """

    def __init__(self, source: Haversack | Workspace, session_id: str | None = None) -> None:
        self.workspace = source if isinstance(source, Workspace) else source.session(session_id).files
        self._versions: dict[str, str] = {}
        # Runs may share a store, and one's read must not vouch for another's edit.
        self._last_reads: WeakKeyDictionary[object, tuple[str, str]] = WeakKeyDictionary()

    def _version_read(self, path: str) -> str | None:
        last_path, version = self._last_reads.get(asyncio.current_task(), (None, None))
        return version if last_path == path else self._versions.get(path)

    def _forget(self, path: str) -> None:
        self._versions.pop(path, None)
        if self._last_reads.get(asyncio.current_task(), ("",))[0] == path:
            self._last_reads.pop(asyncio.current_task(), None)

    async def write(self, path: str, content: str, *, overwrite: bool = True) -> None:
        """Without `overwrite` it is an atomic create, which raises FileExistsError."""
        path = _relative(path)
        version = self._version_read(path) if overwrite else None
        try:
            await self.workspace.write(path, content, if_version=version, if_absent=not overwrite)
        except HaversackError as error:
            if error.code != "precondition_failed":
                raise
            if not overwrite:
                raise FileExistsError(f"File already exists: {path!r}") from error
            raise HaversackError(error.code, "It has changed since it was read. Read it again.") from error
        self._forget(path)

    async def read(self, path: str) -> str | None:
        """None if there is no such file."""
        path = _relative(path)
        file = await self.workspace.read(path)
        self._forget(path)
        if file is None:
            return None
        self._versions[path] = file.version
        self._last_reads[asyncio.current_task()] = (path, file.version)
        if len(self._versions) > _VERSIONS_KEPT:
            del self._versions[next(iter(self._versions))]
        try:
            return file.content.decode()
        except UnicodeDecodeError as error:
            raise InvalidInput("not_text", f"The file {path!r} is not UTF-8 text.") from error

    async def delete(self, path: str) -> bool:
        """False for a directory or a missing path."""
        path = _relative(path)
        self._forget(path)
        return await self.workspace.delete(path)

    async def file_exists(self, path: str) -> bool:
        """False for a directory."""
        return await self.workspace.stat(_relative(path)) is not None

    async def list_children(self, directory: str = "") -> list[FileStoreEntry]:
        """Directories first. A missing directory is empty."""
        entries = sorted(await self.workspace.list(_relative(directory)) or (), key=lambda each: each.type == "file")
        return [FileStoreEntry(entry.name, entry.type) for entry in entries]

    async def search(
        self, directory: str, regex_pattern: str, glob_pattern: str | None = None, *, recursive: bool = False
    ) -> list[FileSearchResult]:
        """Names are relative to `directory`. The pattern is RE2, which has no lookaround or backreferences."""
        directory = _relative(directory)
        glob = glob_pattern if glob_pattern and glob_pattern.strip() else None
        try:
            found = await self.workspace.search(
                regex_pattern or "^", path=directory, glob=glob, glob_syntax="fnmatch", recursive=recursive
            )
        except HaversackError as error:
            if error.code == "not_found" and error.fields.get("path") is not None:
                return []
            if error.code == "invalid_pattern":
                raise _InvalidPattern(str(error)) from error
            raise
        for path, reason in found.skipped.items():
            _logger.warning("Skipped %s in a search. %s", path, reason)
        depth = sum(name not in ("", ".") for name in re.split(r"[/\\]", directory))
        return [
            FileSearchResult(name, file.snippet, [FileSearchMatch(match.line, match.text) for match in file.matches])
            for file in found.results
            if (name := "/".join(file.path.split("/")[depth:]))
        ]

    async def create_directory(self, path: str) -> None:
        """Creates a directory and its ancestors."""
        await self.workspace.create_directory(_relative(path))

    async def delete_directory(self, path: str) -> bool:
        """False for the root, a missing path, a file, or a directory that holds anything."""
        if path.strip().strip("/") in ("", "."):
            return False
        try:
            await self.workspace.remove_directory(_relative(path))
        except HaversackError as error:
            if error.code in ("not_found", "not_empty", "not_a_directory"):
                return False
            raise
        return True
