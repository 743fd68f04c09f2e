"""Embeds new entries ahead of their job, so that an approval holds from the next question.

It is done when a reader asks, and not when a reviewer approves: approval then needs no model, however many it takes.
"""

import threading
from collections.abc import Sequence
from contextlib import suppress

from ...schema.errors import Unavailable
from .indexes import indexes
from .vectors import embed_passages

MOST = 500  # for one request, about two seconds. More wait only after a huge approval or a change of model

_embedding = threading.Lock()


def embed_new_entries(audiences: Sequence[int]) -> None:
    """Embed the newest of these audiences' entries that have no vector. Without the model, leave them to the job."""
    if indexes().is_building or not indexes().unembedded_entries(audiences):
        return
    with _embedding, suppress(Unavailable):
        # Another request may have done it while this one waited.
        if waiting := indexes().unembedded_entries(audiences):
            embed_passages(waiting[:MOST])
            indexes().catch_up()
