import asyncio
import random

import pytest
from agent_framework import Agent, AgentSession, InMemoryAgentFileStore, create_harness_agent
from scripted import ScriptedClient, call, results_in
from support import refused

from haversack.agent_framework import HaversackFiles, SessionFiles, SessionNotes, harness_options

FILES = {
    "NOTES.MD": "Größe 12\nsize 13\r\n",
    "docs/a.md": "über 12 ٤٢",
    "docs/old/B[1].md": "darüber\u00a012\n東京 12",
    "docs/{c}.txt": "x",
}


async def test_search_finds_what_the_frameworks_own_store_finds(haversack):
    stores = [HaversackFiles(haversack, "s"), InMemoryAgentFileStore()]
    for store in stores:
        for path, content in FILES.items():
            await store.write(path, content)
    chance = random.Random(1)
    globs = [None, " ", "*.md", "docs/*.md", "a.md", "*/b[[]?].MD", "*{c}*", "[!n]*", "[a-e]*", "*[", "**/*.md", "*/"]
    patterns = [r"^\w+ 12", r"\büber\b", r"r\s\d\d$", r"\d\d$", r"[^\W\d]{5}", "GRÖ", ".", r"^\S+$"]
    queries = [("", ".", glob, True) for glob in globs] + [("", pattern, None, True) for pattern in patterns]
    choices = (["", "docs", "docs/old/", "none", "NOTES.MD"], patterns, globs, [True, False])
    queries += [tuple(map(chance.choice, choices)) for _ in range(80)]
    for *query, recursive in queries:
        ours, theirs = [
            {result.file_name: result.matching_lines for result in await store.search(*query, recursive=recursive)}
            for store in stores
        ]
        # A line ends before its "\r\n" here, so "$" finds one more line.
        if query[1] == r"\d\d$" and "NOTES.MD" in theirs:
            assert ours["NOTES.MD"].pop().line == "size 13"
        assert ours == theirs, query


@pytest.mark.parametrize("one_store", [True, False])
async def test_an_edit_that_meets_another_is_refused(haversack, other, one_store):
    mine = HaversackFiles(haversack.workspace("tenant", "handbook"))
    theirs = mine if one_store else HaversackFiles(other.workspace("tenant", "handbook"))
    await mine.write("a.md", "", overwrite=False)

    async def edit_and_read():
        await theirs.write("a.md", await theirs.read("a.md") + "theirs")
        await theirs.read("a.md")

    await mine.read("a.md")
    await asyncio.create_task(edit_and_read())
    with refused("precondition_failed", "Read it again"):
        await mine.write("a.md", "mine")
    await mine.write("a.md", await mine.read("a.md") + " mine")
    assert await theirs.read("a.md") == "theirs mine"


async def test_only_an_empty_directory_is_deleted(haversack):
    files = HaversackFiles(haversack, "s")
    await files.write("full/a", "x")
    await files.write("a", "x")
    await files.create_directory("empty")
    assert [entry.name for entry in await files.list_children()] == ["empty", "full", "a"]
    paths = ["", "none", "a", "full", "empty"]
    assert [await files.delete_directory(path) for path in paths] == [False, False, False, False, True]


async def test_the_tools_work_on_each_runs_session_and_tell_the_model_of_failures(haversack):
    write = call("file_access_write", file_name="a.md", content="x")
    files = SessionFiles(haversack, disable_write_tool_approval=True, disable_readonly_tool_approval=True)
    said = []
    for session, asked in [
        ("a", write),
        ("b", write),
        ("b", write),
        ("b", call("file_access_grep", regex_pattern="(")),
    ]:
        agent = Agent(ScriptedClient(asked), context_providers=[files])
        said += results_in(await agent.run("Go.", session=AgentSession(session_id=session)))
    assert said[:2] == ["File 'a.md' written."] * 2
    assert "already exists" in said[2]
    assert "The pattern is not valid" in said[3]


def note(name):
    return call("file_memory_write", file_name=name, content="text", description=f"about {name}")


async def test_a_harness_keeps_its_notebook_in_the_session_and_nothing_on_disk(haversack, other, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clients = [ScriptedClient(note("plan.md")), ScriptedClient(), ScriptedClient()]
    for client, replica, session in zip(clients, [haversack, other, other], ["u:1/t", "u:1/t", "u:1"], strict=True):
        agent = create_harness_agent(client, **harness_options(replica))
        await agent.run("Go.", session=AgentSession(session_id=session))
    told = [any("about plan.md" in message.text for message in client.prompts[0]) for client in clients]
    assert told == [False, True, False]
    assert (await other.session("u:1/t").notes.read("plan.md")).content == b"text"
    assert await other.session("u:1/t").files.list() == []
    assert not list(tmp_path.iterdir())


async def test_notes_written_at_once_to_a_shared_notebook_are_all_in_its_index(haversack, other, wire):
    async def write(replica, name):
        notes = SessionNotes(replica, workspace=replica.workspace("user", "memory"))
        agent = Agent(ScriptedClient(note(name)), context_providers=[notes])
        return results_in(await agent.run("Go.", session=AgentSession()))

    said = []

    async def overtake_the_index(request, send):
        if request.method == "PUT" and request.url.path.endswith("memories.md"):
            said.append(await write(other, "b.md"))
        else:
            wire.faults.append(overtake_the_index)
        return await send(request)

    wire.faults.append(overtake_the_index)
    said.insert(0, await write(haversack, "a.md"))
    names = ["a.md", "b.md"]
    assert said == [[f"File '{name}' written with description."] for name in names]
    index = await other.workspace("user", "memory").read("memories.md")
    assert index.content.decode().splitlines()[2:] == [f"- **{name}**: about {name}" for name in names]
