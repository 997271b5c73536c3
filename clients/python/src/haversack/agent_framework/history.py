"""The framework's history in a session's log."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from agent_framework import (
    AgentSession,
    ContextProvider,
    FileAccessProvider,
    HistoryProvider,
    Message,
    SessionContext,
    SkillsProvider,
    SupportsAgentRun,
)

from ..client import Haversack, Session
from ..errors import HaversackError, InvalidInput
from ..history import History
from ..json_text import Json
from . import approvals
from .runs import handle_of, is_first, join_run
from .transcripts import resent_in_inputs, resent_in_turns

#: Set while a hook calls `get_messages` or `save_messages`, which the framework hands nothing but an id.
_hooked: ContextVar[tuple["HaversackHistory", Session] | None] = ContextVar("haversack_hooked", default=None)


class HaversackHistory(HistoryProvider):
    """Keeps messages in the session's log, stores a resent transcript once, and lets an approval count once.

    It takes the options of the framework's `FileHistoryProvider`. `merge_resent=False` treats every input as new.
    """

    def __init__(
        self,
        haversack: Haversack,
        *,
        source_id: str = "haversack_history",
        log: str = "main",
        load_messages: bool = True,
        store_inputs: bool = True,
        store_context_messages: bool = False,
        store_context_from: set[str] | None = None,
        store_outputs: bool = True,
        skip_excluded: bool = False,
        merge_resent: bool = True,
        dumps: Callable[[Json], str | bytes] | None = None,
        loads: Callable[[str], Json] | None = None,
    ) -> None:
        super().__init__(
            source_id,
            load_messages=load_messages,
            store_inputs=store_inputs,
            store_context_messages=store_context_messages,
            store_context_from=store_context_from,
            store_outputs=store_outputs,
        )
        self.haversack = haversack
        self.log = log
        self.skip_excluded = skip_excluded
        self.merge_resent = merge_resent
        self.dumps = dumps
        self.loads = loads

    @contextmanager
    def _working_on(self, session: Session) -> Iterator[None]:
        token = _hooked.set((self, session))
        try:
            yield
        finally:
            _hooked.reset(token)

    def _run_session(self, session_id: str | None) -> Session | None:
        provider, session = _hooked.get() or (None, None)
        return session if provider is self and session and session.id == session_id else None

    def _open(self, session_id: str | None) -> History:
        session = self._run_session(session_id) or self.haversack.session(session_id)
        return session.history(self.log, dumps=self.dumps, loads=self.loads)

    async def get_messages(
        self, session_id: str | None, *, state: dict[str, Json] | None = None, **kwargs: object
    ) -> list[Message]:
        """All the session's messages, oldest first."""
        messages = []
        for position, entry in enumerate((await self._open(session_id).read()).entries):
            try:
                if not isinstance(entry, Mapping):
                    raise ValueError("it did not deserialize to a mapping")
                messages.append(Message.from_dict(dict(entry)))
            except (ValueError, TypeError) as error:
                cause = f'The entry at position {position} of "{session_id}" is not a Message: {error}'
                raise InvalidInput("invalid_entry", cause, {"line": position + 1}) from error
        return [each for each in messages if not (self.skip_excluded and each.additional_properties.get("_excluded"))]

    async def save_messages(
        self,
        session_id: str | None,
        messages: Sequence[Message],
        *,
        state: dict[str, Json] | None = None,
        resent: int | None = None,
        **kwargs: object,
    ) -> None:
        """Appends the messages. The first `resent`, by default those of earlier turns, only if the log lacks them."""
        log = self._open(session_id)
        entries = [message.to_dict() for message in messages]
        if resent is None and self.merge_resent and not self._run_session(session_id):
            resent = resent_in_turns(messages)
        if entries:
            await (log.merge(entries, resent=resent) if resent else log.append(entries))

    async def _take_resent(self, context: SessionContext, state: dict[str, Json]) -> None:
        """Moves earlier turns from the inputs to the log, so that neither the log nor the model gets them twice."""
        inputs = context.input_messages
        if self.merge_resent and self.store_inputs and (resent := resent_in_inputs(inputs)):
            await self.save_messages(context.session_id, inputs[:resent], state=state, resent=resent)
            context.input_messages = inputs[resent:]

    async def _claim_approvals(self, session: AgentSession, context: SessionContext) -> None:
        calls = approvals.answered_calls(context.input_messages)
        with self._working_on(join_run(self.haversack, session, context)):
            if calls and is_first(context, "approvals"):
                session_id = context.session_id
                await approvals.claim(self._open(session_id), calls, lambda: self.get_messages(session_id))

    async def release_approval(self, session_id: str, call_id: str) -> None:
        """Lets a request be answered again, after the run that took its answer has died without a result."""
        await approvals.release(self._open(session_id), call_id)

    async def before_run(
        self, *, agent: SupportsAgentRun, session: AgentSession, context: SessionContext, state: dict[str, Json]
    ) -> None:
        """Claims the approvals among the inputs, and loads the history."""
        if getattr(agent, "require_per_service_call_history_persistence", False):
            _require_single_use(agent)
        else:
            await self._claim_approvals(session, context)
        with self._working_on(handle_of(self.haversack, session, context.session_id)):
            await self._take_resent(context, state)
            await super().before_run(agent=agent, session=session, context=context, state=state)

    async def after_run(
        self, *, agent: SupportsAgentRun, session: AgentSession, context: SessionContext, state: dict[str, Json]
    ) -> None:
        """Stores what the run added."""
        # Other providers are still to see the inputs whole.
        context = copy.copy(context)
        with self._working_on(handle_of(self.haversack, session, context.session_id)):
            await self._take_resent(context, state)
            await super().after_run(agent=agent, session=session, context=context, state=state)


class SingleUseApprovals(ContextProvider):
    """Claims approvals for an agent that stores after each model call, whose history is asked only after tools ran."""

    def __init__(self, history: HaversackHistory) -> None:
        super().__init__("haversack_approvals")
        self.history = history

    async def before_run(
        self, *, agent: SupportsAgentRun, session: AgentSession, context: SessionContext, state: dict[str, Json]
    ) -> None:
        """Raises `already_exists` if another run has taken one of the approvals among the inputs."""
        await self.history._claim_approvals(session, context)


def _require_single_use(agent: object) -> None:
    providers = getattr(agent, "context_providers", ())
    if any(isinstance(provider, SingleUseApprovals) for provider in providers):
        return
    tools = [*getattr(agent, "default_options", {}).get("tools", ()), *getattr(agent, "mcp_tools", ())]
    asks = any(getattr(tool, "approval_mode", None) not in (None, "never_require") for tool in tools)
    if asks or any(isinstance(provider, FileAccessProvider | SkillsProvider) for provider in providers):
        message = (
            "This agent could run an approved tool twice. Give create_harness_agent **harness_options(haversack), "
            "or add SingleUseApprovals(history) to its context_providers."
        )
        raise HaversackError("misconfigured", message)
