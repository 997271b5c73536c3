"""The framework's own file and notebook tools, on the session of each run."""

from collections.abc import Sequence
from typing import TypedDict

from agent_framework import (
    AgentSession,
    ContextProvider,
    FileAccessProvider,
    FileMemoryProvider,
    FileSearchResult,
    FileStoreEntry,
    SessionContext,
    SupportsAgentRun,
)

from ..client import Haversack
from ..files import Workspace
from ..json_text import Json
from .files import HaversackFiles
from .history import HaversackHistory, SingleUseApprovals
from .runs import join_run

#: The framework's index of the notebook, and the file in which the service's own tools keep descriptions.
_INDEX = "memories.md"
_DESCRIPTIONS = ".descriptions.json"
_REBUILDS = 5


class SessionFiles(ContextProvider):
    """Gives each run the `file_access_*` tools on its own session's files. Takes FileAccessProvider's options."""

    def __init__(
        self,
        haversack: Haversack,
        *,
        source_id: str = "haversack_files",
        instructions: str | None = None,
        disable_write_tools: bool = False,
        disable_readonly_tool_approval: bool = False,
        disable_write_tool_approval: bool = False,
    ) -> None:
        super().__init__(source_id)
        self.haversack = haversack
        self.instructions = instructions
        self._switches = {
            "disable_write_tools": disable_write_tools,
            "disable_readonly_tool_approval": disable_readonly_tool_approval,
            "disable_write_tool_approval": disable_write_tool_approval,
        }

    async def before_run(
        self, *, agent: SupportsAgentRun, session: AgentSession, context: SessionContext, state: dict[str, Json]
    ) -> None:
        """Adds the tools and their instructions."""
        files = HaversackFiles(join_run(self.haversack, session, context).files)
        provider = FileAccessProvider(files, source_id=self.source_id, instructions=self.instructions, **self._switches)
        await provider.before_run(agent=agent, session=session, context=context, state=state)


class _NoteFiles(HaversackFiles):
    def _version_read(self, path: str) -> str | None:
        # The index is made anew from the notes, so a write of it undoes no edit.
        return None if path == _INDEX else super()._version_read(path)

    async def list_children(self, directory: str = "") -> list[FileStoreEntry]:
        return [entry for entry in await super().list_children(directory) if entry.name != _DESCRIPTIONS]

    async def search(
        self, directory: str, regex_pattern: str, glob_pattern: str | None = None, *, recursive: bool = False
    ) -> list[FileSearchResult]:
        results = await super().search(directory, regex_pattern, glob_pattern, recursive=recursive)
        return [result for result in results if result.file_name != _DESCRIPTIONS]


class _Notebook(FileMemoryProvider):
    def __init__(self, notes: Workspace, source_id: str, instructions: str | None) -> None:
        # A blank scope is the root. Without one the notes would lie in a folder named after the session's id.
        super().__init__(_NoteFiles(notes), source_id=source_id, scope=" ", instructions=instructions)
        self._notes = notes

    async def _versions(self) -> list[tuple[str, str | None]]:
        return [(entry.name, entry.version) for entry in await self._notes.list() or () if entry.name != _INDEX]

    async def _rebuild_index(self, working_folder: str) -> None:
        """The framework's lock holds only in one process, so the index is made again if a note changed meanwhile."""
        before = await self._versions()
        for _ in range(_REBUILDS):
            await super()._rebuild_index(working_folder)
            after = await self._versions()
            if after == before:
                return
            before = after


class SessionNotes(ContextProvider):
    """Gives each run the `file_memory_*` tools and their index, on its session's notes or on one `workspace`."""

    def __init__(
        self,
        haversack: Haversack,
        *,
        workspace: Workspace | None = None,
        source_id: str = "haversack_notes",
        instructions: str | None = None,
    ) -> None:
        super().__init__(source_id)
        self.haversack = haversack
        self.workspace = workspace
        self.instructions = instructions

    async def before_run(
        self, *, agent: SupportsAgentRun, session: AgentSession, context: SessionContext, state: dict[str, Json]
    ) -> None:
        """Adds the tools, their instructions and the index."""
        notes = self.workspace or join_run(self.haversack, session, context).notes
        notebook = _Notebook(notes, self.source_id, self.instructions)
        await notebook.before_run(agent=agent, session=session, context=context, state=state)


class HarnessOptions(TypedDict):
    """Arguments of `create_harness_agent`."""

    history_provider: HaversackHistory
    disable_file_memory: bool
    context_providers: list[ContextProvider]


def harness_options(
    haversack: Haversack,
    *,
    history: HaversackHistory | None = None,
    notes: SessionNotes | None = None,
    context_providers: Sequence[ContextProvider] = (),
) -> HarnessOptions:
    """What `create_harness_agent` needs in order to keep nothing on its own disk, and to use each approval once.

    agent = create_harness_agent(client, **harness_options(haversack, context_providers=[SessionFiles(haversack)]))
    """
    history = history or HaversackHistory(haversack)
    providers = [notes or SessionNotes(haversack), *context_providers, SingleUseApprovals(history)]
    return {"history_provider": history, "disable_file_memory": True, "context_providers": providers}
