"""Column types that the tables share."""

from datetime import datetime
from typing import Annotated, Any, ClassVar
from uuid import UUID, uuid4

from sqlalchemy import BigInteger, DateTime, ForeignKey, Identity, Index, Integer, MetaData, Text, func
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.orm import DeclarativeBase, mapped_column

VECTOR_DIMENSIONS = 384

# Ids that callers see are random: a sequence would let them count what is hidden.
PublicId = Annotated[UUID, mapped_column(primary_key=True, default=uuid4)]
Serial = Annotated[int, mapped_column(Integer, Identity(), primary_key=True)]
BigSerial = Annotated[int, mapped_column(BigInteger, Identity(), primary_key=True)]
Created = Annotated[datetime, mapped_column(server_default=func.now())]
Flag = Annotated[bool, mapped_column(default=False)]
Words = Annotated[list[str], mapped_column(default=list)]
Json = Annotated[dict[str, Any], mapped_column(default=dict)]
AudienceId = Annotated[int, mapped_column(ForeignKey("audiences.id"), index=True)]


def belongs_to(column: str, *, index: bool = True, **options: Any) -> Any:
    """A reference whose row goes when its parent does."""
    return mapped_column(ForeignKey(column, ondelete="CASCADE"), index=index, **options)


def points_at(column: str) -> Any:
    """A reference that is cleared when its target goes."""
    return mapped_column(ForeignKey(column, ondelete="SET NULL"), index=True)


def nearest_index(name: str, **options: Any) -> Index:
    """Vectors have unit length, so the inner product ranks as the cosine does."""
    return Index(name, "embedding", postgresql_using="hnsw", postgresql_ops={"embedding": "halfvec_ip_ops"}, **options)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "%(table_name)s_%(column_0_N_name)s_index",
            "uq": "%(table_name)s_%(column_0_N_name)s_key",
            "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
            "pk": "%(table_name)s_pkey",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        datetime: DateTime(timezone=True),
        list[str]: ARRAY(Text),
        list[int]: ARRAY(Integer),
        dict[str, Any]: JSONB,
    }
