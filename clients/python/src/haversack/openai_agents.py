"""A `Session` for the OpenAI Agents SDK."""

from agents import SessionSettings, TResponseInputItem

from .client import Haversack
from .contention import until_uncontended


class HaversackSession:
    """One conversation's items. Make one for each run: it costs no request.

    await Runner.run(agent, "Plan my trip.", session=HaversackSession(haversack, "trip"))
    """

    def __init__(
        self, haversack: Haversack, session_id: str, *, session_settings: SessionSettings | None = None
    ) -> None:
        self.session_id = session_id
        self.session_settings = session_settings
        self._history = haversack.session(session_id, pinned=True).history()

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """The last `limit` items, oldest first."""
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        return (await self._history.read(last=limit)).entries

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """Appends the items, all or none."""
        if items:
            await self._history.append(items)

    async def pop_item(self) -> TResponseInputItem | None:
        """Removes the last item. Replicas that pop at once each get another."""

        async def pop() -> TResponseInputItem | None:
            page = await self._history.read(last=1)
            if not page.entries:
                return None
            await self._history.splice(page.first, if_version=page.version, erase=False)
            item: TResponseInputItem = page.entries[0]
            return item

        return await until_uncontended(pop)

    async def clear_session(self) -> None:
        """Deletes the items. The session's files and state stay."""
        await self._history.delete()
