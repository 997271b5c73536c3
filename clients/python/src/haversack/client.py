"""The way in: one user's sessions and shared workspaces."""

from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import replace
from types import EllipsisType
from typing import Literal

import httpx

from .errors import InvalidInput
from .files import Workspace
from .history import History
from .json_text import Codec, Json
from .results import HistoryMatch, SessionInfo, SessionList, parse
from .state import State
from .transport import Call, Pin, Token, Transport, conditions, or_none, segment


class Session:
    """One conversation's history, state and files. It comes into being with its first write."""

    def __init__(self, id: str, transport: Transport) -> None:
        self.id = id
        self.files = Workspace(transport)
        self.notes = Workspace(transport.at("/notes"))
        self._transport = transport

    def history(
        self,
        log: str = "main",
        *,
        dumps: Callable[[Json], str | bytes] | None = None,
        loads: Callable[[str], Json] | None = None,
    ) -> History:
        """A named log. A `dumps` of your own must give one line of JSON."""
        return History(self._transport, log, Codec(dumps, loads))

    def state(self, name: str) -> State:
        """A named state document."""
        return State(self._transport.at("/state" + segment(name, "state")))

    async def info(self) -> SessionInfo | None:
        """None if the session does not exist."""
        info = await or_none(self._transport.json(Call("GET")))
        return None if info is None else parse(SessionInfo, info)

    async def update(
        self,
        *,
        title: str | EllipsisType | None = ...,
        metadata: Mapping[str, Json] | EllipsisType | None = ...,
        expires_at: str | EllipsisType | None = ...,
        if_version: str | None = None,
    ) -> SessionInfo:
        """Sets the fields that are given. None clears one."""
        changes = {"title": title, "metadata": metadata, "expiresAt": expires_at}
        json = {name: value for name, value in changes.items() if value is not ...}
        headers = conditions(if_version)
        call = Call("PATCH", json=json, headers=headers, repeat=None if headers else "safe")
        return parse(SessionInfo, await self._transport.json(call))

    async def fork(self, to: str, *, at: int | None = None, files: bool = True, title: str | None = None) -> None:
        """Copies the session into a new one. `at` keeps only that many entries of the main log."""
        options = {"to": to, "at": at, "files": files, "title": title}
        json = {name: value for name, value in options.items() if value is not None}
        await self._transport.finish(Call("POST", "/fork", json=json))

    async def delete(self) -> None:
        """Deletes the session and all its content."""
        await self._transport.finish(Call("DELETE", repeat="safe"))


class Haversack:
    """A client of the service at `url`. Keep one for the life of an event loop, and close it at the end.

    async with Haversack(url, token) as haversack:
        await haversack.session("trip").history().append([{"role": "user", "content": "Hello"}])
    """

    def __init__(self, url: str, token: Token, *, http: httpx.AsyncClient | None = None) -> None:
        self.http = http or httpx.AsyncClient(timeout=60)
        self._owns_http = http is None
        self._transport = Transport(self.http, url.strip().rstrip("/") + "/v1", token)

    async def __aenter__(self) -> "Haversack":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Closes the connections, unless `http` was given."""
        if self._owns_http:
            await self.http.aclose()

    def session(self, id: str | None, *, pinned: bool = False) -> Session:
        """Costs no request. A `pinned` handle raises `session_deleted` rather than bring a deleted session back."""
        if not id:
            raise InvalidInput("missing_session", "session_id must be a non-empty string; there is no default.")
        transport = self._transport.at("/sessions" + segment(id, "session"))
        return Session(id, replace(transport, session=id, pin=Pin() if pinned else None))

    def workspace(self, owner: Literal["user", "tenant"], name: str) -> Workspace:
        """Files that all of the user's sessions share, or all the tenant's users."""
        return Workspace(self._transport.at("/workspaces" + segment(owner, "owner") + segment(name, "workspace")))

    async def sessions(self, *, limit: int | None = None, cursor: str | None = None) -> SessionList:
        """A page of the user's sessions, most recently active first."""
        page = await self._transport.json(Call("GET", "/sessions", {"limit": limit, "cursor": cursor}))
        return parse(SessionList, page, sessions=[parse(SessionInfo, each) for each in page["sessions"]])

    async def search(self, text: str, *, log: str = "main") -> AsyncIterator[HistoryMatch]:
        """The entries that hold the text, in one log of each of the user's sessions."""
        async for page in self._transport.pages(Call("GET", "/search", {"text": text, "log": log})):
            for match in page["matches"]:
                yield parse(HistoryMatch, match)
