"""API tokens."""

import time
from collections.abc import Mapping, Sequence
from typing import Literal

import jwt

from .errors import HaversackError, InvalidInput

_MIN_SECRET_BYTES = 32


def sign_token(
    secret: str,
    *,
    tenant: str,
    user: str,
    session: str | None = None,
    scopes: Sequence[Literal["read", "write", "admin"]] = ("read", "write"),
    workspaces: Mapping[str, Literal["read", "write"]] | None = None,
    expires_in: int = 3600,
) -> str:
    """Signs a token that lasts `expires_in` seconds. Call it on your server: the secret lets one act as anyone."""
    if len((secret or "").encode()) < _MIN_SECRET_BYTES:
        raise HaversackError("misconfigured", f"The secret needs {_MIN_SECRET_BYTES} bytes or more.")
    if isinstance(scopes, str):
        raise InvalidInput("invalid_request", f'scopes is a list, such as ["{scopes}"].')
    issued_at = int(time.time())
    claims = {
        "aud": "haversack",
        "iat": issued_at,
        "exp": issued_at + expires_in,
        "tenant": tenant,
        "sub": user,
        "scope": " ".join(scopes),
        "session": session,
        "workspaces": None if workspaces is None else dict(workspaces),
    }
    return jwt.encode({name: value for name, value in claims.items() if value is not None}, secret, "HS256")
