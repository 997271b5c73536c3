"""One pinned handle for all that a run writes, so that no run brings back a session that was deleted under it."""

from weakref import WeakKeyDictionary

from agent_framework import AgentSession, SessionContext

from ..client import Haversack, Session

_handles: WeakKeyDictionary[AgentSession, dict[tuple[Haversack, str | None], Session]] = WeakKeyDictionary()


def is_first(context: SessionContext, step: str) -> bool:
    """Whether this run comes to a step for the first time, whichever provider takes it there."""
    key = f"haversack.{step}"
    was_taken = key in context.metadata
    context.metadata[key] = True
    return not was_taken


def handle_of(haversack: Haversack, session: AgentSession, session_id: str | None) -> Session:
    """The handle of the session's latest run."""
    handles = _handles.setdefault(session, {})
    return handles.setdefault((haversack, session_id), haversack.session(session_id, pinned=True))


def join_run(haversack: Haversack, session: AgentSession, context: SessionContext) -> Session:
    """A new run gets a new handle, since a host may keep its AgentSession and use the id again."""
    if is_first(context, "run"):
        _handles.pop(session, None)
    return handle_of(haversack, session, context.session_id)
