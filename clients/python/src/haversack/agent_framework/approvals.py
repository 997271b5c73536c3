"""Lets only one run act on each answer to a request for approval."""

from collections.abc import Awaitable, Callable, Sequence

from agent_framework import Content, Message

from ..contention import until_uncontended
from ..errors import HaversackError
from ..history import History

#: The value beside the log that lists the calls which were answered, each as [its id, which use of that id].
_CLAIMS = "agent-framework.approvals"
#: An older claim has long had its result in the log.
_CLAIMS_KEPT = 200


def _contents(messages: Sequence[Message]) -> list[Content]:
    return [content for message in messages for content in message.contents]


def answered_calls(inputs: Sequence[Message]) -> list[Content]:
    """The calls that these inputs approve or deny. One that a result follows belongs to an earlier turn."""
    calls: dict[str | None, Content] = {}
    for content in _contents(inputs):
        if content.type == "function_approval_response" and content.function_call:
            calls[content.function_call.call_id] = content.function_call
        elif content.type == "function_result":
            calls.pop(content.call_id, None)
    return list(calls.values())


def _locate(call: Content, stored: Sequence[Content]) -> tuple[int, bool]:
    """Which use of its id the call is, since some models use one again, and whether it has its result."""
    uses: list[Content] = []
    finished: set[int] = set()
    for content in stored:
        if content.call_id != call.call_id:
            continue
        if content.type == "function_result":
            finished.add(len(uses))
        # A host may send the call back with its answer, which stores it again before its result.
        elif content.type == "function_call" and (not uses or len(uses) in finished):
            uses.append(content)
    asked = (call.name, call.parse_arguments())
    alike = [number for number, use in enumerate(uses, 1) if (use.name, use.parse_arguments()) == asked]
    number = alike[-1] if alike else len(uses)
    return number, number in finished


async def claim(log: History, calls: Sequence[Content], load: Callable[[], Awaitable[list[Message]]]) -> None:
    """Claims all the calls or none. Raises `already_exists` if another run has."""

    async def attempt() -> None:
        claims = await log.get_value(_CLAIMS)
        taken = claims.value if claims else []
        stored = _contents(await load())
        wanted = []
        for call in calls:
            use, is_finished = _locate(call, stored)
            if is_finished or [call.call_id, use] in taken:
                message = f'The request to run "{call.name}" has been answered already, so this run did nothing.'
                raise HaversackError("already_exists", message, {"id": call.call_id})
            wanted.append([call.call_id, use])
        version = claims.version if claims else "0"
        await log.set_value(_CLAIMS, taken[-_CLAIMS_KEPT:] + wanted, if_version=version, transient=True)

    await until_uncontended(attempt)


async def release(log: History, call_id: str) -> None:
    async def attempt() -> None:
        if claims := await log.get_value(_CLAIMS):
            kept = [each for each in claims.value if each[0] != call_id]
            await log.set_value(_CLAIMS, kept, if_version=claims.version, transient=True)

    await until_uncontended(attempt)
