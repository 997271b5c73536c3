"""The service's errors as exceptions."""

from collections.abc import Mapping

import httpx


class HaversackError(OSError):
    """Branch on `code`. The message names the cause, and `fields` holds facts such as `line` or `limit`."""

    def __init__(self, code: str, message: str, fields: Mapping[str, object] | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.fields = dict(fields or {})

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.code, str(self), self.fields)


class InvalidInput(HaversackError, ValueError):
    """An error whose code starts with `invalid_`, or is `missing_session` or `not_text`."""


_CODES_OF_GATEWAYS = {401: "unauthorized", 403: "forbidden", 413: "limit_exceeded", 429: "rate_limited"}


class NoAnswer(Exception):
    """An answer that is cut short, or a gateway's failure. Neither tells what the service did."""


def error_in(response: httpx.Response) -> HaversackError | NoAnswer:
    status = response.status_code
    if response.content and "problem+json" in response.headers.get("Content-Type", ""):
        problem = response.json()
        fields = {name: value for name, value in problem.items() if name not in ("code", "detail", "title", "status")}
        code = problem["code"]
        is_input = code.startswith("invalid_") or code in ("missing_session", "not_text")
        return (InvalidInput if is_input else HaversackError)(code, problem["detail"], fields)
    if status >= 500:
        return NoAnswer(f"HTTP {status}")
    message = f"HTTP {status} from something other than Haversack; check the URL."
    return HaversackError(_CODES_OF_GATEWAYS.get(status, "invalid_request"), message)
