"""A session's named JSON documents."""

import httpx

from .json_text import Codec, Json
from .results import Document
from .transport import Call, Transport, conditions, or_none, version_of


def _document_in(response: httpx.Response) -> Document:
    version = version_of(response)
    return Document(Codec().decode(response.content), version)


class State:
    """One state document. A condition that does not hold raises `precondition_failed`."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    async def get(self) -> Document | None:
        """None if there is no such document."""
        return await or_none(self._transport.send(Call("GET"), _document_in))

    async def put(self, value: Json, *, if_version: str | None = None, if_absent: bool = False) -> str:
        """Returns the new version."""
        call = Call("PUT", body=Codec().encode(value), headers=conditions(if_version, if_absent), repeat="keyed")
        return str((await self._transport.json(call))["version"])

    async def delete(self, *, if_version: str | None = None) -> bool:
        """False if there was nothing to delete."""
        call = Call("DELETE", headers=conditions(if_version), repeat="keyed")
        return await or_none(self._transport.json(call)) is not None
