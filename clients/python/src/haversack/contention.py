"""Reading and then writing on a condition, until no other replica comes between."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from .errors import HaversackError
from .transport import pause

T = TypeVar("T")

_ATTEMPTS = 12


async def until_uncontended(change: Callable[[], Awaitable[T]]) -> T:
    for attempt in range(_ATTEMPTS):
        try:
            return await change()
        except HaversackError as error:
            if error.code != "precondition_failed":
                raise
        await pause(attempt)
    raise HaversackError("contended", "Other writers kept coming first. Nothing was stored.")
