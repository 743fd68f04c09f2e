"""What has to happen as time passes."""

from ..memory.captures.quarantine import expire_quarantine
from ..memory.context.packs import prune_deliveries
from ..memory.entries.endings import read_old_endings
from ..memory.review.states import ask_for_confirmations, park_aged
from ..memory.search.indexes import prune_log
from ..memory.search.model import follow_setting
from ..memory.sources.errands import drop_abandoned
from ..schema.database import lock, worker_session


def keep_house() -> dict[str, int]:
    expired = expire_quarantine()
    follow_setting()
    with worker_session() as db:
        lock(db, "housekeeping")
        prune_log(db)
        prune_deliveries(db)
        drop_abandoned(db)
        read_old_endings(db)
        return {"quarantine expired": expired, "parked": park_aged(db), "confirmations": ask_for_confirmations(db)}
