import asyncio
import json
import math
import random
import subprocess
import sys
from pathlib import Path

import httpx
import jwt
import pytest
from support import refused, run_examples

from haversack import Append, Haversack, Replace, ReplaceLine, sign_token


async def test_a_log_is_appended_to_merged_spliced_and_searched(haversack, other):
    log = haversack.session("u/7 é?").history("side")
    assert await log.stat() is None
    first = await log.append([{"id": "a", "text": "Tromsø"}, "two\u2028lines"])
    merged = await log.merge([{"id": "a"}, {"id": "b"}])
    with refused("precondition_failed"):
        await log.splice(0, if_version=first.version)
    await log.splice(2, if_version=merged.version, entries=[3, None])
    page = await other.session("u/7 é?").history("side").read(last=3)
    assert (page.entries, page.first, page.count) == (["two\u2028lines", 3, None], 1, 4)
    assert (await log.stat()).version == page.version
    assert [match.position async for match in log.search("TROMSØ")] == [0]
    assert [match.session async for match in other.search("tromsø", log="side")] == ["u/7 é?"]
    assert (await log.delete(), await log.delete()) == (True, False)


def random_value(chance, depth=0):
    odd = [
        math.inf,
        -math.inf,
        math.nan,
        "NaN",
        '"Infinity\\',
        '{  "$float":"NaN"}',
        {"$float": "NaN"},
        "\ud83d",
        2**70,
    ]
    if depth < 3 and chance.random() < 0.5:
        items = [random_value(chance, depth + 1) for _ in range(chance.randrange(4))]
        return items if chance.random() < 0.5 else dict(zip(["NaN", "$float", "é\n"], items, strict=False))
    return chance.choice(odd)


@pytest.mark.parametrize("codec", [{}, {"dumps": lambda value: json.dumps(value).encode(), "loads": json.loads}])
async def test_values_come_back_as_they_were(haversack, codec):
    chance = random.Random(1)
    values = [random_value(chance) for _ in range(500)]
    session = haversack.session("s")
    await session.history(**codec).append(values)
    await session.state("all").put(values)
    assert repr((await session.history(**codec).read()).entries) == repr(values)
    assert repr((await session.state("all").get()).value) == repr(values)


async def test_state_is_saved_on_a_condition(haversack, other):
    state = haversack.session("s").state("a/b")
    version = await state.put(None, if_absent=True)
    assert (await state.get()).version == version
    await other.session("s").state("a/b").put(2, if_version=version)
    with refused("precondition_failed"):
        await state.put(3, if_version=version)
    assert (await state.delete(), await state.delete(), await state.get()) == (True, False, None)


async def test_sessions_are_named_forked_listed_and_deleted(haversack):
    session = haversack.session("a")
    await session.history().append([1, 2])
    await session.update(title="Trip", metadata={"camelCase": 1})
    info = await session.update(title=None)
    assert (info.title, info.metadata) == (None, {"camelCase": 1})
    await session.fork("b", at=1)
    assert (await haversack.session("b").history().read()).entries == [1]
    page = await haversack.sessions(limit=1)
    rest = await haversack.sessions(cursor=page.cursor)
    assert sorted(each.id for each in page.sessions + rest.sessions) == ["a", "b"]
    await session.delete()
    assert await session.info() is None


async def test_files_are_written_edited_moved_and_found(haversack, other):
    files = haversack.session("s").files
    path = "out/a 100%#?.md"
    written = await files.write(path, "one\ntwo\n", if_absent=True)
    await files.edit(path, [ReplaceLine(1, "1\n"), Replace("two", "2")], if_version=written.version)
    await asyncio.gather(*(each.session("s").files.edit(path, [Append("x")]) for each in (haversack, other)))
    assert (await files.read(path)).content == b"1\n2\nxx"
    await files.copy("out", "copy")
    await files.move(path, "b.md")
    assert (await files.stat(path), (await files.stat("b.md")).size) == (None, 6)
    assert [entry.name for entry in await files.list(glob="*.md")] == ["b.md", "copy/a 100%#?.md"]
    assert [(each.path, each.matches[0].line) for each in (await files.search("^2", path="b.md")).results] == [
        ("b.md", 2)
    ]
    assert (await haversack.http.get((await files.link("b.md")).url)).text == "1\n2\nxx"
    with refused("not_empty"):
        await files.remove_directory("copy")
    await files.remove_directory("copy", recursive=True)
    assert (await files.list("copy"), await files.delete("b.md"), await files.delete("b.md")) == (None, True, False)


async def test_a_large_file_goes_in_parts_and_its_matches_come_in_pages(haversack, wire):
    files = haversack.workspace("tenant", "handbook")
    content = (b"x" * 99_999 + b"\n") * 90
    await files.write("big.txt", content, if_absent=True)
    assert [request.method for request in wire.requests] == ["POST", "PUT", "PUT", "PATCH"]
    assert (await files.read("big.txt")).content == content
    [found] = (await files.search("x")).results
    assert [match.line for match in found.matches] == list(range(1, 91))


@pytest.mark.parametrize("path", ["..", ".", "", "../../b/files/x", "a/../../state/x", "..\\x"])
async def test_no_path_leaves_its_workspace(haversack, path):
    with refused("invalid_path"):
        await haversack.session("a").files.write(path, "x")


async def test_bad_input_names_its_cause(haversack):
    with refused("missing_session"):
        haversack.session(None)
    with refused("invalid_id"):
        haversack.session("..")
    session = haversack.session("s")
    with refused("invalid_request", "list of entries"):
        await session.history().append({"role": "user"})
    with refused("invalid_entry", "single-line"):
        await session.history(dumps=lambda value: json.dumps(value, indent=1)).append([[1]])
    with refused("invalid_entry") as caught:
        await session.history(dumps=str).append([1, "two"])
    assert caught.value.fields == {"line": 2}
    assert isinstance(caught.value, ValueError)
    assert await session.history().stat() is None


async def test_a_token_is_asked_for_each_request_and_limits_it(urls, secret):
    asked = []

    async def token(session):
        asked.append(session)
        return sign_token(secret, tenant="t", user="u", session="mine", scopes=["read"])

    async with Haversack(urls[0] + "/", token) as haversack:
        assert await haversack.session("mine").info() is None
        with refused("forbidden"):
            await haversack.session("mine").files.write("a", "x")
        with refused("forbidden"):
            await haversack.session("theirs").info()
    assert asked == ["mine", "mine", "theirs"]
    with refused("misconfigured"):
        sign_token("short", tenant="t", user="u")


def test_a_token_says_when_it_was_issued(secret):
    token = sign_token(secret, tenant="t", user="u", expires_in=60)
    claims = jwt.decode(token, secret, ["HS256"], audience="haversack")
    assert claims["exp"] - claims["iat"] == 60


async def test_a_wrong_address_is_not_taken_for_a_missing_file(urls, token):
    async with httpx.AsyncClient() as http:
        with refused("not_found"):
            await Haversack(urls[0] + "/v1", token, http=http).session("s").files.read("a")
        with refused("misconfigured", "http://"):
            await Haversack(urls[0].removeprefix("http://"), token, http=http).sessions()


async def test_the_manual_runs(host_environment, capsys):
    await run_examples("The client")
    assert capsys.readouterr().out == "Hello b'# Plan\\n'\n"


def test_pip_installs_a_typed_package_that_needs_no_framework(tmp_path):
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--disable-pip-version-check"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", *offline]
    subprocess.run([*pip, "--target", tmp_path, Path(__file__).parents[1]], check=True)
    check = "import haversack, sys; print(haversack.__file__, {'agents', 'agent_framework'} & set(sys.modules))"
    printed = subprocess.check_output([sys.executable, "-c", check], cwd=tmp_path, text=True)
    assert printed == f"{tmp_path}/haversack/__init__.py set()\n"
    assert (tmp_path / "haversack/py.typed").exists()
