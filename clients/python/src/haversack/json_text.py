"""Python values as lines of strict JSON, and back."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from .errors import InvalidInput

#: Whatever `json.loads` may give.
Json: TypeAlias = Any

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_BARE = re.compile(rf"{_STRING}|(NaN|-?Infinity)")
# No serialiser pads an object so, and a string would escape the quotes, so nothing of a user's has this spelling.
_WRAPPED = re.compile(r'\{  "\$float":"(NaN|-?Infinity)"\}')


def _wrap(match: re.Match[str]) -> str:
    return f'{{  "$float":"{match[1]}"}}' if match[1] else match[0]


@dataclass(frozen=True)
class Codec:
    """Python writes NaN and Infinity bare, which JSON forbids, so each is stored inside an object."""

    dumps: Callable[[Json], str | bytes] | None = None
    loads: Callable[[str], Json] | None = None

    def encode(self, value: Json) -> bytes:
        dumped = (self.dumps or partial(json.dumps, ensure_ascii=False, separators=(",", ":")))(value)
        text = dumped.decode() if isinstance(dumped, bytes) else dumped
        if not isinstance(text, str):
            raise TypeError(f"dumps must return str or bytes, not {type(text).__name__}.")
        if "\n" in text or "\r" in text or not text.strip():
            raise InvalidInput("invalid_entry", "dumps must return single-line JSON.")
        if "NaN" in text or "Infinity" in text:
            text = _BARE.sub(_wrap, text)
        # Half a surrogate pair has no UTF-8, and this handler writes the escape that JSON has for it.
        return text.encode(errors="backslashreplace")

    def decode(self, line: bytes) -> Json:
        return (self.loads or json.loads)(_WRAPPED.sub(r"\1", line.decode()))
