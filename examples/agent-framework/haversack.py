"""History, files and session state in Haversack for a Microsoft Agent Framework host. Needs httpx.

    haversack = Haversack("https://haversack.example.com", token_for)
    agent = Agent(client, context_providers=[HaversackHistory(haversack), SessionFiles(haversack)])
    sessions = HaversackSessions(haversack)

    session = await sessions.get(thread_id) or AgentSession(session_id=thread_id)
    reply = await agent.run("Write the report", session=session)
    await sessions.set(thread_id, session)
"""

import json
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any
from urllib.parse import quote

import httpx
from agent_framework import (
    AgentFileStore,
    AgentSession,
    ContextProvider,
    FileAccessProvider,
    FileSearchMatch,
    FileSearchResult,
    FileStoreEntry,
    HistoryProvider,
    Message,
    SessionStore,
)


def to_json(value: Any) -> str:
    """Python writes NaN and Infinity bare, which is not JSON; they are stored as strings."""
    return json.dumps(json.loads(json.dumps(value), parse_constant=str))


class Haversack:
    """The HTTP API. `token_for(session_id)` returns the current user's token, so no token is kept in a session."""

    def __init__(self, url: str, token_for: Callable[[str], str]) -> None:
        self.http = httpx.AsyncClient(base_url=url, timeout=60)
        self.token_for = token_for

    async def send(
        self, method: str, session_id: str | None, path: str, *, allow: Sequence[int] = (), **request: Any
    ) -> httpx.Response:
        """Raises OSError, which the framework's file tools pass on to the model, unless the status is allowed."""
        if not session_id:
            raise ValueError("A session id is needed; there is no default.")
        # A URL would resolve these, and so reach something else.
        if session_id in (".", "..") or ".." in path.split("/"):
            raise ValueError('A session id or a path cannot step out with "..".')
        url = f"/v1/sessions/{quote(session_id, safe='')}/{quote(path)}"
        headers = {"Authorization": f"Bearer {self.token_for(session_id)}", **request.pop("headers", {})}
        response = await self.http.request(method, url, headers=headers, **request)
        if not response.is_success and response.status_code not in allow:
            raise OSError(f"Haversack answered {response.status_code}: {response.text}")
        return response


class HaversackHistory(HistoryProvider):
    """Takes the switches of any HistoryProvider, such as store_inputs."""

    def __init__(self, haversack: Haversack, **switches: Any) -> None:
        super().__init__("haversack_history", **switches)
        self.haversack = haversack

    async def get_messages(self, session_id: str | None, **_: Any) -> list[Message]:
        response = await self.haversack.send("GET", session_id, "history")
        lines = response.content.split(b"\n")[:-1]
        if len(lines) != int(response.headers["Haversack-Entries"]):
            raise OSError("The history was cut short on the way. Try again.")
        return [Message.from_dict(json.loads(line)) for line in lines]

    async def save_messages(self, session_id: str | None, messages: Sequence[Message], **_: Any) -> None:
        jsonl = "".join(to_json(message.to_dict()) + "\n" for message in messages)
        await self.haversack.send("POST", session_id, "history", content=jsonl)


class HaversackFiles(AgentFileStore):
    """One session's workspace."""

    def __init__(self, haversack: Haversack, session_id: str | None) -> None:
        self.send = lambda method, path, **request: haversack.send(method, session_id, path, **request)
        # The framework edits by reading, then writing. Sending back the version read keeps another replica's edit.
        self.versions: dict[str, str] = {}

    async def pages(self, route: str, field: str, **query: str) -> AsyncIterator[dict[str, Any]]:
        while (response := await self.send("GET", route, params=query, allow=[404])).is_success:
            page = response.json()
            for item in page[field]:
                yield item
            if "cursor" not in page:
                return
            query["cursor"] = page["cursor"]

    async def write(self, path: str, content: str, *, overwrite: bool = True) -> None:
        version = self.versions.get(path)
        headers = {"If-None-Match": "*"} if not overwrite else {"If-Match": version} if version else {}
        response = await self.send("PUT", f"files/{path}", content=content, headers=headers, allow=[412])
        if not response.is_success:
            raise OSError("It has changed since it was read. Read it again.") if overwrite else FileExistsError(path)
        self.versions.pop(path, None)

    async def read(self, path: str) -> str | None:
        self.versions.pop(path, None)
        response = await self.send("GET", f"files/{path}", allow=[404])
        if not response.is_success:
            return None
        self.versions[path] = response.headers["ETag"]
        return response.content.decode()

    async def delete(self, path: str) -> bool:
        self.versions.pop(path, None)
        return (await self.send("DELETE", f"files/{path}", allow=[404])).is_success

    async def file_exists(self, path: str) -> bool:
        return (await self.send("HEAD", f"files/{path}", allow=[404])).is_success

    async def list_children(self, directory: str = "") -> list[FileStoreEntry]:
        listed = self.pages(f"directories/{directory}", "entries")
        entries = [FileStoreEntry(entry["name"], entry["type"]) async for entry in listed]
        return sorted(entries, key=lambda entry: entry.type != "directory")

    async def search(
        self, directory: str, regex_pattern: str, glob_pattern: str | None = None, *, recursive: bool = False
    ) -> list[FileSearchResult]:
        query = {"pattern": regex_pattern, "path": directory, **({"glob": glob_pattern} if glob_pattern else {})}
        results = []
        async for found in self.pages("search", "results", **query):
            name = found["path"].removeprefix(directory.strip("/") + "/")
            if recursive or "/" not in name:
                lines = [FileSearchMatch(match["line"], match["text"]) for match in found["matches"]]
                results.append(FileSearchResult(name, found["snippet"], lines))
        return results

    async def create_directory(self, path: str) -> None:
        await self.send("PUT", f"directories/{path}")

    async def delete_directory(self, path: str) -> bool:
        """False for the root, a missing path, a file, or a directory that holds anything."""
        if path.strip("/") in ("", "."):
            return False
        return (await self.send("DELETE", f"directories/{path}", allow=[404, 409])).is_success


class SessionFiles(ContextProvider):
    """Gives each run the framework's file tools on its own session's workspace. Takes FileAccessProvider's options."""

    def __init__(self, haversack: Haversack, **options: Any) -> None:
        super().__init__("haversack_files")
        self.haversack = haversack
        self.options = options

    async def before_run(self, **run: Any) -> None:
        files = HaversackFiles(self.haversack, run["context"].session_id)
        await FileAccessProvider(files, source_id=self.source_id, **self.options).before_run(**run)


class HaversackSessions(SessionStore):
    """Keeps each AgentSession, with its pending approvals, as a state document."""

    PATH = "state/agent-framework"

    def __init__(self, haversack: Haversack) -> None:
        self.haversack = haversack

    async def get(self, session_id: str) -> AgentSession | None:
        response = await self.haversack.send("GET", session_id, self.PATH, allow=[404])
        return AgentSession.from_dict(response.json()) if response.is_success else None

    async def set(self, session_id: str, session: AgentSession) -> None:
        await self.haversack.send("PUT", session_id, self.PATH, content=to_json(session.to_dict()))

    async def delete(self, session_id: str) -> None:
        await self.haversack.send("DELETE", session_id, self.PATH, allow=[404])
