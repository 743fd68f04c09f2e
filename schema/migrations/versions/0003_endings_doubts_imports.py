"""The day on which an entry ends, a proposal's doubt, and the import that a capture came in."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("entries", sa.Column("last_day", sa.Date(), nullable=True))
    op.add_column("entry_versions", sa.Column("last_day", sa.Date(), nullable=True))
    op.add_column("proposals", sa.Column("doubt", sa.Text(), nullable=True))
    op.add_column("captures", sa.Column("imported", sa.Text(), nullable=True))
    op.create_index("entries_that_end", "entries", ["last_day"], postgresql_where=sa.text("last_day IS NOT NULL"))
    op.create_index(
        "proposals_on_record_nearest",
        "proposals",
        ["embedding"],
        postgresql_using="hnsw",
        postgresql_ops={"embedding": "halfvec_ip_ops"},
        postgresql_where=sa.text("entry_id IS NOT NULL"),
    )
    # This flag tells of another entry, so it is now worked out for each reader.
    op.execute(
        "UPDATE proposals SET flags = array_remove(flags, 'older-than-entry') WHERE 'older-than-entry' = ANY(flags)"
    )
    # Reading a date out of a statement takes Python, so housekeeping does it.
    op.execute("INSERT INTO facts SELECT 'endings unread', '' WHERE EXISTS (SELECT FROM entries)")
