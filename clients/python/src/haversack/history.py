"""A session's log of JSON entries."""

import json
from collections.abc import AsyncIterator, Iterable, Mapping

import httpx

from .errors import InvalidInput, NoAnswer
from .json_text import Codec, Json
from .results import Commit, Document, HistoryMatch, HistoryPage, LogInfo, parse
from .transport import Call, Transport, conditions, or_none, version_of


def _lines_in(response: httpx.Response) -> tuple[list[bytes], httpx.Response]:
    lines = response.content.split(b"\n")[:-1]
    if str(len(lines)) != response.headers.get("Haversack-Entries"):
        raise NoAnswer("the history was cut short")
    return lines, response


class History:
    """One log. Every write is atomic, and is stored once however often it has to be sent."""

    def __init__(self, session: Transport, log: str, codec: Codec) -> None:
        self._transport = session.at("/history")
        self._log = {"log": log}
        self._codec = codec

    async def _write(
        self, method: str, path: str, entries: Iterable[Json], headers: dict[str, str], **command: object
    ) -> Commit:
        if isinstance(entries, str | bytes | Mapping):
            raise InvalidInput("invalid_request", "Give a list of entries, even for one.")
        given = {name: value for name, value in command.items() if value is not None}
        lines = [json.dumps(given).encode()] if command else []
        body = b"".join(line + b"\n" for line in (*lines, *map(self._codec.encode, entries)))
        headers["Content-Type"] = "application/x-ndjson"
        call = Call(method, path, self._log, body=body, headers=headers, repeat="keyed")
        return parse(Commit, await self._transport.json(call))

    async def append(
        self, entries: Iterable[Json], *, if_version: str | None = None, idempotency_key: str | None = None
    ) -> Commit:
        """Adds the entries, all or none."""
        return await self._write("POST", "", entries, conditions(if_version, key=idempotency_key))

    async def splice(
        self,
        start: int,
        *,
        if_version: str,
        remove: int | None = None,
        entries: Iterable[Json] = (),
        erase: bool = True,
    ) -> Commit:
        """Puts `entries` in place of `remove` entries from position `start`, or of all to the end."""
        command = {"from": start, "remove": remove, "erase": erase}
        return await self._write("PATCH", "", entries, conditions(if_version), **command)

    async def merge(
        self,
        entries: Iterable[Json],
        *,
        id_field: str | None = None,
        replace: list[str] | None = None,
        loaded_version: str | None = None,
        resent: int | None = None,
    ) -> Commit:
        """Appends the entries whose ids are new. Without ids, `resent` says how many first ones may be stored."""
        command = {"idField": id_field, "replace": replace, "loadedVersion": loaded_version, "resent": resent}
        return await self._write("POST", "/merge", entries, {}, **command)

    async def read(self, *, last: int | None = None, start: int | None = None, limit: int | None = None) -> HistoryPage:
        """The `last` entries, or `limit` from `start`; all by default. An unknown log reads as empty."""
        call = Call("GET", query={**self._log, "last": last, "from": start, "limit": limit})
        lines, response = await self._transport.send(call, _lines_in)
        first, count = (int(response.headers[f"Haversack-{name}"]) for name in ("First", "Count"))
        return HistoryPage([self._codec.decode(line) for line in lines], first, count, version_of(response))

    async def stat(self) -> LogInfo | None:
        """None if the log does not exist."""
        info = await or_none(self._transport.json(Call("GET", "/info", self._log)))
        return None if info is None else parse(LogInfo, info)

    async def search(self, text: str) -> AsyncIterator[HistoryMatch]:
        """The entries that hold the text in any case, newest first."""
        async for page in self._transport.pages(Call("GET", "/search", {**self._log, "text": text})):
            for match in page["matches"]:
                yield parse(HistoryMatch, match)

    async def delete(self) -> bool:
        """False if there was nothing to delete."""
        return await or_none(self._transport.json(Call("DELETE", query=self._log, repeat="safe"))) is not None

    async def get_value(self, name: str) -> Document | None:
        """A small value that is kept beside the entries, and deleted with them."""
        snapshot = await self._transport.json(Call("GET", "/snapshot", {**self._log, "last": 0, "values": name}))
        stored = snapshot["values"].get(name)
        return None if stored is None else Document(Codec().decode(stored["value"].encode()), stored["version"])

    async def set_value(
        self, name: str, value: Json, *, if_version: str | None = None, transient: bool = False
    ) -> None:
        """`if_version` is the value's own, or "0" for none. A fork leaves a transient value out."""
        values = {name: {"value": Codec().encode(value).decode(), "transient": transient}}
        expected = None if if_version is None else {name: if_version}
        await self._write("POST", "/commit", (), {}, values=values, ifValues=expected)
