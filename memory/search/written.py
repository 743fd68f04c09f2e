"""A written answer, from what one caller was just served."""

from uuid import UUID

from pydantic import BaseModel, Field
from sqlalchemy import func, select

from ...access.check import Viewer
from ...distill.composing import write_answer
from ...distill.screen.instructions import is_instruction
from ...schema.errors import Unavailable
from ...schema.tables.access import Audience, Space
from ...schema.tables.search import Passage
from ..captures.intake import local_only
from .citations import Citation
from .leads import Lead


class WrittenSentence(BaseModel):
    text: str
    citations: list[int] = Field(description="The numbers of the citations that bear it out.")
    leads: list[UUID] = Field(description="The ids of the leads that bear it out. With any, it is unreviewed.")


class Written(BaseModel):
    """A language model's wording. It is not on record."""

    text: str = Field(description="With [1] for a citation, and [lead 1, unreviewed] for a lead.")
    sentences: list[WrittenSentence]
    model: str


def spaces_behind(viewer: Viewer, citations: list[Citation], leads: list[Lead]) -> list[str]:
    """List the spaces whose text a prompt would hold. The question belongs to the place where it was asked."""
    entries, passages = [each.entry_id for each in citations], [lead.id for lead in leads]
    served = (Passage.entry_id == func.any(entries)) | (Passage.id == func.any(passages))
    paths = select(Space.path).join_from(Passage, Audience, Audience.id == Passage.audience_id).join(Space)
    place = viewer.place and viewer.place.path
    return [*viewer.db.scalars(paths.where(served).distinct()), *([place] if place else [])]


def write(question: str, statements: dict[int, str], leads: list[Lead], spaces: list[str]) -> Written:
    """Write from the statements, by citation number, and the leads. Raises `Unavailable` with the cause."""
    sources = [*statements.values(), *map(_as_source, leads)]
    reply, claims = write_answer(question, sources, local_only=any(map(local_only, spaces)))
    numbers, lines, sentences = list(statements), [], []
    for claim in (claim for claim in claims if not is_instruction(claim.text)):
        cited = [numbers[source - 1] for source in claim.sources if source <= len(numbers)]
        ranks = [source - len(numbers) for source in claim.sources if source > len(numbers)]
        marks = [*(f"[{number}]" for number in cited), *(f"[lead {rank}, unreviewed]" for rank in ranks)]
        lines.append(f"{claim.text} {''.join(marks)}")
        sentences.append(WrittenSentence(text=claim.text, citations=cited, leads=[leads[n - 1].id for n in ranks]))
    if not sentences:
        raise Unavailable(f"{reply.model} wrote nothing that its sources bear out.")
    return Written(text=" ".join(lines), sentences=sentences, model=reply.model)


def _as_source(lead: Lead) -> str:
    said = f"{lead.speaker}: {lead.highlight}" if lead.speaker else lead.highlight
    fields = lead.ticket and f"{lead.ticket.key} is {lead.ticket.state}."
    assigned = lead.ticket and lead.ticket.assignee and f"It is assigned to {lead.ticket.assignee}."
    return " ".join(filter(None, [lead.title and f"{lead.title}.", fields, assigned, lead.replying_to, said]))
