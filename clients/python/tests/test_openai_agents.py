import asyncio

from agents import Agent, Model, ModelResponse, Runner, Session, SessionSettings, SQLiteSession, Usage, function_tool
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText
from support import refused, run_examples

from haversack.openai_agents import HaversackSession


class CountingModel(Model):
    """Calls the first tool after a question, and then answers with the number of items that it was given."""

    async def get_response(self, system_instructions, input, model_settings, tools, *args, **kwargs):
        count = str(len(input))
        if tools and input[-1].get("role") == "user":
            item = ResponseFunctionToolCall(type="function_call", call_id=count, name=tools[0].name, arguments="{}")
        else:
            text = ResponseOutputText(type="output_text", text=count, annotations=[])
            item = ResponseOutputMessage(id=count, type="message", role="assistant", status="completed", content=[text])
        return ModelResponse(output=[item], usage=Usage(), response_id=None)

    def stream_response(self, *args, **kwargs):
        raise NotImplementedError


async def test_turns_on_two_replicas_store_what_the_sdks_own_session_does(haversack, other, wire):
    agent = Agent("a", model=CountingModel(), tools=[function_tool(lambda: "noon", name_override="time")])
    theirs = SQLiteSession("s")
    for replica, answer in [(haversack, "3"), (other, "7")]:
        ours = HaversackSession(replica, "s")
        for session in (ours, theirs):
            assert (await Runner.run(agent, "When?", session=session)).final_output == answer
    assert isinstance(ours, Session)
    for limit in (None, 0, 3, 100):
        assert await ours.get_items(limit) == await theirs.get_items(limit)
    limited = HaversackSession(other, "s", session_settings=SessionSettings(limit=2))
    assert await limited.get_items() == await theirs.get_items(2)
    assert [request.method for request in wire.requests] == ["GET", "POST", "POST", "POST"]
    theirs.close()


async def test_pops_at_once_each_get_another_item(haversack, other):
    sessions = [HaversackSession(replica, "s") for replica in (haversack, other)]
    await sessions[0].add_items([{"role": "user", "content": text} for text in "abc"])
    popped = await asyncio.gather(*(session.pop_item() for session in sessions * 2))
    assert sorted(item["content"] if item else "-" for item in popped) == ["-", "a", "b", "c"]


async def test_clearing_keeps_the_files_and_the_handle(haversack):
    session = HaversackSession(haversack, "s")
    await haversack.session("s").files.write("a", "x")
    for text in "ab":
        await session.clear_session()
        await session.add_items([{"role": "user", "content": text}])
    assert await session.get_items() == [{"role": "user", "content": "b"}]
    assert await haversack.session("s").files.stat("a")


async def test_a_run_does_not_bring_back_a_deleted_session(haversack, other):
    agent = Agent("a", model=CountingModel(), tools=[function_tool(other.session("s").delete)])
    with refused("session_deleted"):
        await Runner.run(agent, "Go.", session=HaversackSession(haversack, "s"))
    assert await other.session("s").info() is None


async def test_the_manual_runs(haversack):
    await run_examples("OpenAI Agents SDK", haversack=haversack, agent=Agent("a", model=CountingModel()))
    assert (await haversack.session("trip").history().stat()).count == 2
