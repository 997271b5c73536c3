import httpx
import pytest
from support import refused

from haversack import Append


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    seconds_asked = []

    async def pause(attempt, seconds=0):
        seconds_asked.append(seconds)

    monkeypatch.setattr("haversack.transport.pause", pause)
    return seconds_asked


async def lose_answer(request, send):
    await (await send(request)).aread()
    raise httpx.ReadError("lost")


async def gateway_times_out(request, send):
    await (await send(request)).aread()
    return httpx.Response(504)


async def refuse_connection(request, send):
    raise httpx.ConnectError("refused")


async def drop_last_line(request, send):
    response = await send(request)
    lines = (await response.aread()).splitlines(keepends=True)
    return httpx.Response(200, headers=response.headers, content=b"".join(lines[:-1]))


def problem(status, code, **fields):
    async def answer(request, send):
        headers = {"Content-Type": "application/problem+json", "Retry-After": "2"}
        return httpx.Response(status, headers=headers, json={"code": code, "detail": "No.", **fields})

    return answer


@pytest.mark.parametrize("fault", [lose_answer, gateway_times_out, problem(503, "outcome_unknown", repeatable=True)])
async def test_a_write_whose_answer_is_lost_is_stored_once(haversack, wire, fault):
    session = haversack.session("s")
    wire.faults = [fault, fault]
    assert (await session.history().append(["once"])).count == 1
    assert len({request.headers["Idempotency-Key"] for request in wire.requests}) == 1
    assert ["Haversack-Retry-Age" in request.headers for request in wire.requests] == [False, True, True]
    wire.faults = [fault]
    assert await session.state("a").put(1, if_absent=True) == (await session.state("a").get()).version


async def test_an_edit_is_sent_again_only_if_it_never_left(haversack, wire):
    files = haversack.session("s").files
    wire.faults = [refuse_connection, lose_answer]
    with refused("outcome_unknown"):
        await files.edit("a.txt", [Append("x")])
    assert (await files.read("a.txt")).content == b"x"


async def test_a_history_that_is_cut_is_read_again(haversack, wire):
    log = haversack.session("s").history()
    await log.append([1, 2])
    wire.faults = [drop_last_line]
    assert (await log.read()).entries == [1, 2]
    wire.faults = [drop_last_line] * 5
    with refused("unavailable", "cut short"):
        await log.read()


@pytest.mark.parametrize(
    ("faults", "code"),
    [
        ([refuse_connection] * 5, "unavailable"),
        ([lose_answer] * 5, "outcome_unknown"),
        ([problem(503, "contended")] * 5, "contended"),
        ([problem(503, "unavailable", repeatable=False)], "unavailable"),
        ([lose_answer, *[refuse_connection] * 4], "outcome_unknown"),
        ([lose_answer, problem(401, "token_expired")], "outcome_unknown"),
    ],
)
async def test_a_failed_write_says_whether_it_may_be_stored(haversack, wire, faults, code):
    wire.faults = list(faults)
    with refused(code):
        await haversack.session("s").history().append([1])
    assert len(wire.requests) == len(faults)


async def test_retry_after_is_heeded(haversack, wire, pauses):
    wire.faults = [problem(429, "rate_limited")]
    await haversack.session("s").files.write("a", "x", if_absent=True)
    assert pauses == [2]
