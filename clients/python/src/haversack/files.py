"""A tree of files: a session's own, its notes, or a shared one."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias
from urllib.parse import quote

import httpx

from .errors import HaversackError
from .results import DirectoryEntry, FileContent, FileInfo, FileMatches, FileSearch, LineMatch, Link, WrittenFile, parse
from .transport import Call, Transport, conditions, or_none, version_of

#: A larger file is sent in parts.
_WHOLE_BYTES = 8 * 1024 * 1024


@dataclass(frozen=True)
class Replace:
    """Replaces text that occurs once, or with `replace_all` wherever it occurs."""

    old_text: str
    new_text: str
    replace_all: bool = False


@dataclass(frozen=True)
class ReplaceLine:
    """Replaces a line, counted from 1 in the file as it was before the call. Empty text deletes it."""

    line: int
    new_text: str


@dataclass(frozen=True)
class Append:
    """Adds text at the end."""

    text: str


Edit: TypeAlias = Replace | ReplaceLine | Append


def _edit_json(edit: Edit) -> dict[str, object]:
    if isinstance(edit, Replace):
        return {"oldText": edit.old_text, "newText": edit.new_text, "replaceAll": edit.replace_all}
    return {"append": edit.text} if isinstance(edit, Append) else {"line": edit.line, "newText": edit.new_text}


def _at(route: str, path: str) -> str:
    """The path as one segment that no URL resolves, so that a ".." reaches the service and is refused."""
    return f"/{route}/{quote(f'/{path}' if path in ('.', '..') else path, safe='')}"


def _content_in(response: httpx.Response) -> FileContent:
    return FileContent(response.content, response.headers.get("Content-Type", ""), version_of(response))


class Workspace:
    """Paths are relative to its root. A condition that does not hold raises `precondition_failed`."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    async def write(
        self,
        path: str,
        content: str | bytes,
        *,
        content_type: str | None = None,
        if_version: str | None = None,
        if_absent: bool = False,
    ) -> WrittenFile:
        """Creates or replaces a file."""
        body = content.encode() if isinstance(content, str) else content
        headers = conditions(if_version, if_absent)
        query = {"contentType": content_type}
        if len(body) > _WHOLE_BYTES:
            start = Call("POST", _at("uploads", path), {**query, "size": len(body)}, headers=headers, repeat="safe")
            return await self._upload(start, body)
        # A conditional write that came twice would fail on its own success.
        call = Call("PUT", _at("files", path), query, body=body, headers=headers, repeat=None if headers else "safe")
        return parse(WrittenFile, await self._transport.json(call))

    async def _upload(self, start: Call, body: bytes) -> WrittenFile:
        started = await self._transport.json(start)
        size = started["partSize"]
        part = Call("PUT", start.path, {"upload": started["upload"]}, repeat="safe")
        try:
            parts = [
                await self._transport.json(replace(part, query={**part.query, "part": n}, body=body[at : at + size]))
                for n, at in enumerate(range(0, len(body), size), 1)
            ]
            return parse(WrittenFile, await self._transport.json(replace(part, method="PATCH", json={"parts": parts})))
        except HaversackError:
            with suppress(HaversackError):
                await self._transport.json(replace(part, method="DELETE"))
            raise

    async def read(self, path: str) -> FileContent | None:
        """None if there is no such file."""
        return await or_none(self._transport.send(Call("GET", _at("files", path)), _content_in))

    async def stat(self, path: str) -> FileInfo | None:
        """None if there is no such file."""
        info = await or_none(self._transport.json(Call("GET", _at("stat", path))))
        return None if info is None else parse(FileInfo, info)

    async def edit(self, path: str, edits: Iterable[Edit], *, if_version: str | None = None) -> str:
        """Applies all the edits or none, and returns the new version. Concurrent edits all land."""
        json = {"edits": [_edit_json(edit) for edit in edits]}
        call = Call("PATCH", _at("files", path), json=json, headers=conditions(if_version))
        return str((await self._transport.json(call))["version"])

    async def delete(self, path: str) -> bool:
        """False for a directory or a missing path."""
        return await or_none(self._transport.json(Call("DELETE", _at("files", path)))) is not None

    async def list(
        self, path: str = "", *, recursive: bool | None = None, glob: str | None = None
    ) -> list[DirectoryEntry] | None:
        """All of a directory's entries, or None if it is missing. A glob makes the listing recursive by default."""

        async def gather() -> list[DirectoryEntry]:
            pages = self._transport.pages(Call("GET", _at("directories", path), {"recursive": recursive, "glob": glob}))
            return [parse(DirectoryEntry, entry) async for page in pages for entry in page["entries"]]

        return await or_none(gather())

    async def create_directory(self, path: str) -> None:
        """Creates a directory and its ancestors."""
        await self._transport.json(Call("PUT", _at("directories", path), repeat="safe"))

    async def remove_directory(self, path: str, *, recursive: bool = False) -> None:
        """Raises `not_empty` if it holds anything, unless `recursive`."""
        await self._transport.finish(Call("DELETE", _at("directories", path), {"recursive": recursive}))

    async def copy(self, source: str, to: str, *, overwrite: bool = False) -> None:
        """Copies a file or a directory."""
        await self._transport.finish(Call("POST", "/copy", json={"from": source, "to": to, "overwrite": overwrite}))

    async def move(self, source: str, to: str, *, overwrite: bool = False) -> None:
        """Copies, then deletes, so that an interrupted move loses nothing."""
        await self._transport.finish(Call("POST", "/move", json={"from": source, "to": to, "overwrite": overwrite}))

    async def search(
        self,
        pattern: str,
        *,
        path: str = "",
        glob: str | None = None,
        glob_syntax: Literal["default", "fnmatch"] = "default",
        recursive: bool = True,
        literal: bool = False,
        case_sensitive: bool = False,
    ) -> FileSearch:
        """Every line that matches an RE2 pattern, in a directory or one file."""
        where = {"path": path, "glob": glob, "globSyntax": glob_syntax}
        flags = {"recursive": recursive, "literal": literal, "caseSensitive": case_sensitive}
        files: dict[str, FileMatches] = {}
        skipped: dict[str, str] = {}
        async for page in self._transport.pages(Call("GET", "/search", {"pattern": pattern, **where, **flags})):
            skipped |= {each["path"]: each["reason"] for each in page.get("skipped", ())}
            for found in page["results"]:
                # A file with very many matches goes on in the next page.
                file = files.setdefault(found["path"], parse(FileMatches, found, matches=[]))
                file.matches.extend(parse(LineMatch, match) for match in found["matches"])
        return FileSearch([*files.values()], skipped)

    async def link(self, path: str, *, expires_in: int | None = None) -> Link:
        """A link that downloads the file for `expires_in` seconds."""
        json = {"path": path, **({} if expires_in is None else {"expiresIn": expires_in})}
        return parse(Link, await self._transport.json(Call("POST", "/links", json=json, repeat="safe")))
