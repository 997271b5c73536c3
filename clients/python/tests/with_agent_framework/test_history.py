import json
import math
from pathlib import Path

import pytest
from agent_framework import Agent, AgentSession, Message, create_harness_agent, tool
from scripted import ScriptedClient, call
from support import refused, run_examples

import haversack as package
from haversack.agent_framework import HaversackHistory, HaversackSessions, SessionFiles, harness_options


def plain(client, haversack, tools=None, **options):
    return Agent(client, tools=tools, context_providers=[HaversackHistory(haversack, **options)])


def harness(client, haversack, tools=None):
    options = harness_options(haversack)
    return create_harness_agent(client, tools=tools, disable_todo=True, disable_mode=True, **options)


def rebuilt(texts):
    return [Message("assistant" if number % 2 else "user", [text]) for number, text in enumerate(texts)]


async def texts_in(haversack, session="s"):
    return [message.text for message in await HaversackHistory(haversack).get_messages(session)]


@pytest.mark.parametrize("make", [plain, harness])
@pytest.mark.parametrize("resends", [True, False])
@pytest.mark.parametrize("stream", [True, False])
async def test_four_equal_turns_are_eight_messages_in_the_log(haversack, other, make, resends, stream):
    client = ScriptedClient()
    for turn, replica in enumerate([haversack, other] * 2):
        inputs = rebuilt(["yes", "ok"] * turn * resends + ["yes"])
        run = make(client, replica).run(inputs, session=AgentSession(session_id="s"), stream=stream)
        await (run.get_final_response() if stream else run)
    assert await texts_in(haversack) == ["yes", "ok"] * 4
    assert [len(prompt) for prompt in client.prompts] == [1, 3, 5, 7]


@pytest.mark.parametrize("make", [plain, harness])
async def test_a_transcript_without_its_tool_calls_is_recognised(haversack, make):
    client = ScriptedClient(call("time"))
    agent = make(client, haversack, [tool(lambda: "noon", name="time")])
    for texts in (["when?"], ["when?", "ok", "thanks"]):
        await agent.run(rebuilt(texts), session=AgentSession(session_id="s"))
    assert await texts_in(haversack) == ["when?", "", "", "ok", "thanks", "ok"]
    assert len(client.prompts[-1]) == 5


async def test_a_provider_that_only_stores_and_direct_saves_take_a_transcript_once(haversack):
    client = ScriptedClient()
    for turn in range(1, 5):
        transcript = rebuilt(["yes", "ok"] * turn)
        await plain(client, haversack, load_messages=False).run(transcript[:-1], session=AgentSession(session_id="s"))
        await HaversackHistory(haversack).save_messages("direct", transcript)
        await HaversackHistory(haversack, merge_resent=False).save_messages("all", transcript)
    assert [len(await texts_in(haversack, session)) for session in ("s", "direct", "all")] == [8, 8, 20]
    assert len(client.prompts[-1]) == 7


async def test_a_resent_transcript_takes_no_redacted_text_to_the_log_or_the_model(haversack):
    client = ScriptedClient()
    await plain(client, haversack).run("secret", session=AgentSession(session_id="s"))
    log = haversack.session("s").history()
    hidden = Message("user", ["hidden"]).to_dict()
    await log.splice(0, remove=1, entries=[hidden], if_version=(await log.stat()).version)
    await plain(client, haversack).run(rebuilt(["secret", "ok", "more"]), session=AgentSession(session_id="s"))
    assert await texts_in(haversack) == ["hidden", "ok", "more", "ok"]
    assert [message.text for message in client.prompts[-1]] == ["hidden", "ok", "more"]


async def test_a_plain_turn_is_one_read_and_one_write(haversack, wire):
    await plain(ScriptedClient(), haversack).run("hi", session=AgentSession(session_id="s"))
    assert [request.method for request in wire.requests] == ["GET", "POST"]


@pytest.mark.parametrize("make", [plain, harness])
async def test_a_run_does_not_bring_back_a_deleted_session_and_the_next_starts_anew(haversack, other, make):
    session = AgentSession(session_id="s")
    await make(ScriptedClient(), haversack).run("one", session=session)
    agent = make(ScriptedClient(call("delete")), haversack, [tool(other.session("s").delete)])
    with refused("session_deleted"):
        await agent.run("two", session=session)
    with refused("session_deleted"):
        await HaversackSessions(haversack).set("s", session)
    assert await other.session("s").info() is None
    await agent.run("three", session=session)
    assert await texts_in(other) == ["three", "ok"]


async def test_serialisers_exclusion_and_infinity(haversack):
    options = {"dumps": lambda value: json.dumps([value]).encode(), "loads": lambda line: json.loads(line)[0]}
    kept = Message("user", ["Infinity"], additional_properties={"score": -math.inf})
    excluded = Message("assistant", ["old"], additional_properties={"_excluded": True})
    await HaversackHistory(haversack, **options).save_messages("s", [kept, excluded])
    [loaded] = await HaversackHistory(haversack, skip_excluded=True, **options).get_messages("s")
    assert (loaded.text, loaded.additional_properties) == ("Infinity", {"score": -math.inf})
    assert len(await HaversackHistory(haversack, **options).get_messages("s")) == 2
    with refused("invalid_entry", "position 0"):
        await texts_in(haversack)


async def test_what_the_single_file_example_stored_goes_on(haversack, urls, token):
    """The fixture is what that file wrote for a run that ends in a request for approval."""
    stored = json.loads(Path(__file__).with_name("stored-by-example.json").read_bytes())
    for method, path in [("POST", "history"), ("PUT", "state/agent-framework")]:
        url, headers = f"{urls[0]}/v1/sessions/old/{path}", {"Authorization": f"Bearer {token}"}
        (await haversack.http.request(method, url, content=stored[path], headers=headers)).raise_for_status()
    history, sessions = package.HaversackHistory(haversack), package.HaversackSessions(haversack)
    await haversack.session("old").fork("copy")
    assert (await sessions.get("copy")).session_id == "copy"
    session = await sessions.get("old")
    messages = await history.get_messages("old")
    assert session.state["plan"] == {"city": "Tromsø", "budget": "Infinity"}
    assert [message.text for message in messages[:3]] == ["Hei på deg", "ok", "Write it down"]
    agent = Agent(ScriptedClient(), context_providers=[history, package.SessionFiles(haversack)])
    await agent.run(Message("user", [messages[-1].contents[-1].to_function_approval_response(True)]), session=session)
    await sessions.set("old", session)
    assert await package.HaversackFiles(haversack, "old").read("plan.md") == "Harbour"


async def test_the_manual_runs(haversack, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    found = await run_examples("Microsoft Agent Framework", haversack=haversack, client=ScriptedClient())
    assert await texts_in(haversack, "report") == ["Write the report", "ok"]
    await found["agent"].run("hi", session=AgentSession(session_id="s"))
    assert any(isinstance(provider, SessionFiles) for provider in found["agent"].context_providers)
    assert await texts_in(haversack) == ["hi", "ok"]
