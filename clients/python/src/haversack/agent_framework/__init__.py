"""History, files, notes and sessions for Microsoft Agent Framework.

agent = Agent(client, context_providers=[HaversackHistory(haversack), SessionFiles(haversack)])
sessions = HaversackSessions(haversack)

session = await sessions.get(thread_id) or AgentSession(session_id=thread_id)
reply = await agent.run("Write the report", session=session)
await sessions.set(thread_id, session)
"""

from .files import HaversackFiles
from .history import HaversackHistory, SingleUseApprovals
from .providers import HarnessOptions, SessionFiles, SessionNotes, harness_options
from .sessions import HaversackSessions

__all__ = [
    "HarnessOptions",
    "HaversackFiles",
    "HaversackHistory",
    "HaversackSessions",
    "SessionFiles",
    "SessionNotes",
    "SingleUseApprovals",
    "harness_options",
]
