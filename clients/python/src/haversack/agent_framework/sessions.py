"""The framework's sessions as state documents."""

import hashlib
from collections import Counter
from typing import NamedTuple

from agent_framework import AgentSession, SessionStore

from ..client import Haversack, Session
from ..errors import HaversackError
from ..json_text import Codec, Json
from .runs import handle_of

_NAME = "agent-framework"
#: The attribute in which a session carries where it came from. A deep copy takes it along.
_ORIGIN = "_haversack_origin"
_MISSES_KEPT = 10_000


class _Origin(NamedTuple):
    session_id: str
    #: None for a session that was made because none was found.
    version: str | None
    digest: bytes


def _digest(saved: dict[str, Json]) -> bytes:
    # Every run gives each provider an empty dict, which is no change.
    state = {name: value for name, value in saved["state"].items() if value != {}}
    return hashlib.sha256(Codec().encode([saved["service_session_id"], state])).digest()


async def _id_of(saved: dict[str, Json], home: Session) -> str:
    """A fork's copy takes the fork's id, lest its runs write to the original. One saved under a key keeps its own."""
    own: str = saved["session_id"]
    if own == home.id or saved.get("saved_under", own) != own:
        return own
    # Where the key was not recorded, only a fork has a history beside the document.
    return home.id if "saved_under" in saved or await home.history().stat() else own


class HaversackSessions(SessionStore):
    """Keeps each AgentSession. A save that would undo another's raises `precondition_failed`."""

    def __init__(self, haversack: Haversack) -> None:
        self.haversack = haversack
        #: For each id, how many calls of `get` found nothing and have not been followed by a `set`.
        self._misses: Counter[str] = Counter()

    async def get(self, session_id: str) -> AgentSession | None:
        """A copy of its own for each call, or None."""
        home = self.haversack.session(session_id)
        stored = await home.state(_NAME).get()
        if stored is None:
            self._misses[session_id] += 1
            if len(self._misses) > _MISSES_KEPT:
                del self._misses[next(iter(self._misses))]
            return None
        session = AgentSession.from_dict({**stored.value, "session_id": await _id_of(stored.value, home)})
        setattr(session, _ORIGIN, _Origin(session_id, stored.version, _digest(session.to_dict())))
        return session

    def _origin_of(self, session_id: str, session: AgentSession) -> _Origin | None:
        origin: _Origin | None = getattr(session, _ORIGIN, None)
        if origin and origin.session_id == session_id:
            return origin
        if not (misses := self._misses.pop(session_id, 0)):
            return None
        if misses > 1:
            self._misses[session_id] = misses - 1
        origin = _Origin(session_id, None, _digest(AgentSession().to_dict()))
        setattr(session, _ORIGIN, origin)
        return origin

    async def set(self, session_id: str, session: AgentSession) -> None:
        """Saves a session, if nothing was saved since the `get` that it came from. One from elsewhere replaces."""
        state = handle_of(self.haversack, session, session_id).state(_NAME)
        origin = self._origin_of(session_id, session)
        saved = {**session.to_dict(), "saved_under": session_id}
        digest = _digest(saved)
        expected = origin.version if origin else None
        try:
            version = await state.put(saved, if_version=expected, if_absent=origin is not None and expected is None)
        except HaversackError as error:
            if error.code != "precondition_failed" or origin is None:
                raise
            # A run that changed nothing has nothing to lose.
            if digest == origin.digest and await state.get():
                return
            message = f'The session "{session_id}" has been saved or deleted since it was loaded. Load it again.'
            raise HaversackError(error.code, message, error.fields) from error
        setattr(session, _ORIGIN, _Origin(session_id, version, digest))

    async def delete(self, session_id: str) -> None:
        """Deletes the AgentSession alone. `haversack.session(id).delete()` takes its history and files too."""
        await self.haversack.session(session_id).state(_NAME).delete()
