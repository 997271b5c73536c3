import asyncio
import copy

import pytest
from agent_framework import Agent, AgentSession, Message, create_harness_agent, tool
from scripted import ScriptedClient, call
from support import refused

from haversack.agent_framework import HaversackHistory, HaversackSessions, harness_options


class Host:
    """Makes a new agent for each turn, so that nothing but Haversack carries over."""

    def __init__(self, is_harness):
        self.is_harness = is_harness
        self.paid = []
        self.tool = tool(self.pay, approval_mode="always_require")

    def pay(self, amount: int) -> str:
        self.paid.append(amount)
        return "paid"

    async def turn(self, haversack, inputs, *answers, thread="s"):
        client, sessions = ScriptedClient(*answers), HaversackSessions(haversack)
        if self.is_harness:
            agent = create_harness_agent(client, tools=[self.tool], **harness_options(haversack))
        else:
            agent = Agent(client, tools=[self.tool], context_providers=[HaversackHistory(haversack)])
        session = await sessions.get(thread) or AgentSession(session_id=thread)
        response = await agent.run(inputs, session=session)
        await sessions.set(thread, session)
        return response.user_input_requests


def answer(*requests, approved=True):
    return Message("user", [request.to_function_approval_response(approved) for request in requests])


@pytest.fixture(params=[False, True], ids=["plain", "harness"])
def host(request):
    return Host(request.param)


async def results_stored(haversack):
    messages = await HaversackHistory(haversack).get_messages("s")
    return sum(content.type == "function_result" for message in messages for content in message.contents)


@pytest.mark.parametrize("second", [True, False])
async def test_of_two_answers_at_once_one_counts_and_a_late_one_is_refused(host, haversack, other, second):
    [request] = await host.turn(haversack, "Pay.", call("pay", amount=5))
    turns = host.turn(haversack, answer(request)), host.turn(other, answer(request, approved=second))
    outcomes = [getattr(each, "code", "ran") for each in await asyncio.gather(*turns, return_exceptions=True)]
    assert sorted(outcomes) == ["already_exists", "ran"]
    with refused("already_exists"):
        await host.turn(other, answer(request))
    assert host.paid == ([5] if second or outcomes[0] == "ran" else [])
    assert await results_stored(haversack) == 1


async def test_a_call_id_that_the_model_uses_again_is_a_new_request(host, haversack, other):
    [first] = await host.turn(haversack, "Pay.", call("pay", amount=5))
    await host.turn(other, answer(first))
    [second] = await host.turn(haversack, "Again.", call("pay", amount=6))
    with refused("already_exists"):
        await host.turn(other, answer(first))
    await host.turn(other, answer(second))
    assert host.paid == [5, 6]


async def test_two_requests_can_be_answered_one_at_a_time(host, haversack, other):
    requests = await host.turn(haversack, "Pay.", [call("pay", "a", amount=1), call("pay", "b", amount=2)])
    # A harness asks for one at a time.
    requests += await host.turn(other, answer(requests[0]))
    await host.turn(haversack, answer(requests[1]))
    assert sorted(host.paid) == [1, 2]


async def test_an_answer_that_comes_with_the_transcript_counts_once(haversack, other):
    host = Host(is_harness=False)
    [request] = await host.turn(haversack, "Pay.", call("pay", amount=5))
    inputs = [Message("user", ["Pay."]), Message("assistant", [request]), answer(request)]
    await host.turn(other, inputs)
    with refused("already_exists"):
        await host.turn(other, inputs)
    transcript = await HaversackHistory(haversack).get_messages("s")
    await host.turn(haversack, [*transcript, Message("user", ["Thanks."])])
    assert (host.paid, await results_stored(haversack)) == ([5], 1)


async def test_a_run_that_dies_keeps_its_claim_until_it_is_released_and_a_fork_has_its_own(host, haversack, other):
    [request] = await host.turn(haversack, "Pay.", call("pay", amount=5))
    working, started = host.tool, asyncio.Event()

    async def hang(amount: int):
        started.set()
        await asyncio.Event().wait()

    host.tool = tool(hang, name="pay", approval_mode="always_require")
    dying = asyncio.create_task(host.turn(haversack, answer(request)))
    await started.wait()
    dying.cancel()
    host.tool = working
    with refused("already_exists"):
        await host.turn(other, answer(request))
    await other.session("s").fork("copy")
    await host.turn(other, answer(request), thread="copy")
    assert await results_stored(other) == 0
    await HaversackHistory(other).release_approval("s", request.function_call.call_id)
    await host.turn(other, answer(request))
    assert host.paid == [5, 5]


async def test_a_harness_that_could_use_an_approval_twice_is_refused(haversack):
    def run(tools):
        options = {"history_provider": HaversackHistory(haversack), "disable_file_memory": True}
        agent = create_harness_agent(ScriptedClient(), tools=tools, **options)
        return agent.run("hi", session=AgentSession(session_id="s"))

    assert (await run([tool(lambda: 1, name="free")])).text == "ok"
    with refused("misconfigured", "harness_options"):
        await run([Host(True).tool])


@pytest.mark.parametrize("exists", [True, False])
@pytest.mark.parametrize("one_store", [True, False])
async def test_a_save_does_not_undo_another(haversack, other, exists, one_store):
    stores = (
        [HaversackSessions(haversack)] * 3 if one_store else list(map(HaversackSessions, [haversack, other, other]))
    )
    if exists:
        await stores[0].set("s", AgentSession(session_id="s"))
    first, second, idle = [copy.deepcopy(await store.get("s")) or AgentSession(session_id="s") for store in stores]
    first.state["count"] = second.state["count"] = 1
    await stores[0].set("s", first)
    for _ in range(2):
        with refused("precondition_failed", "Load it again"):
            await stores[1].set("s", second)
    idle.state["a provider"] = {}
    await stores[2].set("s", idle)
    first.state["count"] = 2
    await stores[0].set("s", first)
    assert (await stores[1].get("s")).state == {"count": 2}


async def test_a_session_from_elsewhere_replaces_and_a_deleted_one_stays_deleted(haversack):
    store = HaversackSessions(haversack)
    await store.set("s", AgentSession(session_id="a"))
    await store.set("s", AgentSession(session_id="b"))
    loaded = await store.get("s")
    assert loaded.session_id == "b"
    await store.delete("s")
    with refused("precondition_failed"):
        await store.set("s", loaded)
