"""Requests to the service: signing in, repeating where that is safe, and raising its errors."""

import asyncio
import random
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias, TypeVar
from urllib.parse import quote, unquote

import httpx

from .errors import HaversackError, InvalidInput, NoAnswer, error_in
from .json_text import Json

#: A token, or a function that is asked before every request. It gets the session's id, or None outside a session.
Token: TypeAlias = str | Callable[[str | None], str | Awaitable[str]]
Query: TypeAlias = Mapping[str, str | int | bool | None]
T = TypeVar("T")

_ATTEMPTS = 5
_LIFE = "Haversack-Life"


@dataclass(frozen=True)
class Call:
    method: str
    path: str = ""
    query: Query = field(default_factory=dict)
    json: Json = None
    body: bytes | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    #: Why a write may be sent again when its answer is lost: it is harmless twice, or it gets an idempotency key.
    repeat: Literal["safe", "keyed"] | None = None


@dataclass
class Pin:
    """The life of a session, as the first answer names it."""

    life: str | None = None


def segment(name: str | None, kind: str) -> str:
    """An id as one segment of a path. The ids refused here would make the URL lead somewhere else."""
    if not isinstance(name, str) or name in ("", ".", ".."):
        raise InvalidInput("invalid_id", f"The {kind} id cannot be {name!r}.", {"kind": kind})
    return "/" + quote(name, safe="")


def conditions(if_version: str | None = None, if_absent: bool = False, key: str | None = None) -> dict[str, str]:
    headers = {"If-None-Match": "*"} if if_absent else {}
    if if_version is not None:
        headers["If-Match"] = f'"{quote(if_version, safe="")}"'
    if key is not None:
        headers["Idempotency-Key"] = quote(key, safe="")
    return headers


def version_of(response: httpx.Response) -> str:
    if "ETag" not in response.headers:
        raise HaversackError("misconfigured", "The answer has no ETag. Check the URL, and that no proxy drops it.")
    return unquote(response.headers["ETag"].removeprefix("W/").strip('"'))


async def or_none(answer: Awaitable[T]) -> T | None:
    """None in place of the service's answer that the thing asked for is not there."""
    try:
        return await answer
    except HaversackError as error:
        if error.code == "not_found" and error.fields.get("missing"):
            return None
        raise


async def pause(attempt: int, seconds: float = 0) -> None:
    await asyncio.sleep(seconds + min(5, 0.05 * 2**attempt) * random.uniform(0.5, 1))


def _json_in(response: httpx.Response) -> Json:
    try:
        return {} if response.status_code == 204 else response.json()
    except ValueError as error:
        raise NoAnswer("the answer is not JSON") from error


@dataclass(frozen=True)
class Transport:
    http: httpx.AsyncClient
    url: str
    token: Token = field(repr=False)
    session: str | None = None
    pin: Pin | None = None

    def at(self, path: str) -> "Transport":
        return replace(self, url=self.url + path)

    async def _bearer(self) -> str:
        token = self.token if isinstance(self.token, str) else self.token(self.session)
        return f"Bearer {(token if isinstance(token, str) else await token).strip()}"

    async def _attempt(self, call: Call, headers: dict[str, str]) -> httpx.Response:
        if self.pin:
            headers[_LIFE] = self.pin.life or "?"
        query = {name: value for name, value in call.query.items() if value is not None}
        response = await self.http.request(
            call.method, self.url + call.path, params=query, headers=headers, json=call.json, content=call.body
        )
        if self.pin and self.pin.life is None and response.headers.get(_LIFE) != "?":
            self.pin.life = response.headers.get(_LIFE)
        return response

    async def send(self, call: Call, read: Callable[[httpx.Response], T]) -> T:
        """`read` is part of an attempt, and raises NoAnswer if the body is not whole."""
        repeat = "safe" if call.method == "GET" else call.repeat
        headers = ({"Idempotency-Key": uuid.uuid4().hex} if repeat == "keyed" else {}) | dict(call.headers)
        started = time.monotonic()
        # Whether an attempt may have been stored. From then on, a refusal to try says nothing of the outcome.
        unsure = False
        attempt = 0
        while True:
            attempt += 1
            headers["Authorization"] = await self._bearer()
            status, wait = 0, ""
            try:
                response = await self._attempt(call, headers)
                if response.is_success:
                    return read(response)
                status, wait = response.status_code, response.headers.get("Retry-After", "")
                raise error_in(response)
            except HaversackError as error:
                repeatable = error.fields.get("repeatable")
                passes = error.code in ("unavailable", "contended", "rate_limited") and repeatable is not False
                if attempt == _ATTEMPTS or not (passes or (repeatable and repeat)):
                    if unsure and error.code != "outcome_unknown" and (status > 428 or status == 401):
                        raise HaversackError("outcome_unknown", f"An answer was lost, and then: {error}") from error
                    raise
                unsure |= bool(repeatable) and repeat != "safe"
            except httpx.UnsupportedProtocol as error:
                raise HaversackError("misconfigured", "The URL must start with http:// or https://.") from error
            except (httpx.RequestError, NoAnswer) as error:
                was_sent = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout)
                unsure |= was_sent and repeat != "safe"
                if attempt == _ATTEMPTS or (was_sent and not repeat):
                    code = "outcome_unknown" if unsure else "unavailable"
                    raise HaversackError(code, f"No answer from {httpx.URL(self.url).host}: {error!r}") from error
            await pause(attempt, min(10, int(wait)) if wait.isdecimal() else 0)
            if unsure:
                headers["Haversack-Retry-Age"] = str(round((time.monotonic() - started) * 1000))

    async def json(self, call: Call) -> Json:
        return await self.send(call, _json_in)

    async def pages(self, call: Call) -> AsyncIterator[Json]:
        """Repeats a call with the cursor that it answers, until there is none."""
        while True:
            page = await self.json(call)
            yield page
            if "cursor" not in page:
                return
            call = replace(call, query={**call.query, "cursor": page["cursor"]})

    async def finish(self, call: Call) -> None:
        """Takes long work through all its steps."""
        async for _ in self.pages(call):
            pass
