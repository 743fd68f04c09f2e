"""BM25 from an in-memory index."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import BigInteger, Connection, Integer, cast, extract, func, literal_column, select
from tantivy import Document, FieldType, Index, Occur, Query, SchemaBuilder, Searcher

from ...schema.database import engines
from ...schema.tables.search import Passage
from .periods import Period
from .ticket_keys import keys_in, keys_of
from .words import ALL_WORDS, names, phrases, spaced, terms

ABOUT_WEIGHT = 0.7  # of the title, speakers and date, beside 1 for the text
ADDRESSED_WEIGHT = 0.15  # a speaker's name in a text mostly addresses them, and says little of the subject
IN_PERIOD = 2.0
CORRECTED_WEIGHT = 0.7  # of what a mistyped word may stand for
BROAD = 0.25  # for a reader of this share of the index, filtering costs more than the search itself

_WORD_FIELDS = "text", "about", "speakers"

# One number for both filters: the audience, and whether it is an entry.
_SHELF = literal_column("2 * audience_id + (entry_id IS NOT NULL)::int", Integer)
_PASSAGES = select(
    Passage.number,
    _SHELF,
    Passage.text,
    func.concat_ws(" ", Passage.heading, func.to_char(Passage.at, "FMDD Month YYYY")),
    func.array_to_string(Passage.speakers, " "),
    cast(extract("epoch", Passage.at), BigInteger),
)


class KeywordIndex:
    def __init__(self) -> None:
        builder = SchemaBuilder()
        builder.add_integer_field("number", indexed=True, fast=True)
        builder.add_integer_field("shelf", indexed=True, fast=True)
        builder.add_integer_field("at", fast=True)
        builder.add_text_field("text", tokenizer_name="words")
        builder.add_text_field("about", tokenizer_name="words")
        builder.add_text_field("speakers", tokenizer_name="words", index_option="freq")
        builder.add_text_field("ticket", tokenizer_name="raw", index_option="basic")
        self._schema = builder.build()
        self._index = Index(self._schema)
        self._index.register_tokenizer("words", ALL_WORDS)
        self._index.config_reader("manual")
        self._writer = self._index.writer(heap_size=128_000_000, num_threads=2)
        # Passages, then entries, by audience. Removals are ignored, as it only chooses how to search.
        self._added: tuple[Counter[int], Counter[int]] = Counter(), Counter()

    def best(
        self,
        question: str,
        audiences: Sequence[int],
        *,
        entries: bool,
        most: int,
        period: Period | None = None,
        corrections: Sequence[str] = (),
        among: Sequence[int] | None = None,
    ) -> dict[int, float]:
        """Return BM25 scores by passage number: the best of any ticket that is named, then the best of all."""
        stocked = self._added[entries].keys() & audiences
        if not stocked:
            return {}
        searcher = self._index.searcher()
        speaking = set() if entries else {name for name in names(question) if searcher.doc_freq("speakers", name)}
        query = self._words(question, speaking, corrections)
        if period:
            within = Query.range_query(
                self._schema, "at", FieldType.Integer, int(period.start.timestamp()), int(period.end.timestamp())
            )
            bonus = Query.const_score_query(within, IN_PERIOD)
            query = Query.boolean_query([(Occur.Must, query), (Occur.Should, bonus)])
        if among is not None:
            query = self._only(query, "number", among)
        hits = self._hits(searcher, query, stocked, entries, most)
        if not entries and (keys := keys_in(question)):
            hits = self._hits(searcher, self._only(query, "ticket", keys), stocked, entries, most) + hits
        return {number: score for number, (score, _) in zip(_field(searcher, "number", hits), hits, strict=True)}

    def in_use(self, entry_audiences: Sequence[int], passage_audiences: Sequence[int], stems: list[str]) -> list[str]:
        """Return those of the stems that stand in an entry or a passage of these audiences."""
        searcher, found = self._index.searcher(), []
        for stem in stems:
            # The counts include hidden text, so they only spare a search that would find nothing.
            if fields := [field for field in _WORD_FIELDS if searcher.doc_freq(field, stem)]:
                query = Query.boolean_query(
                    [(Occur.Should, Query.term_query(self._schema, field, stem, "freq")) for field in fields]
                )
                if any(
                    self._hits(searcher, query, stocked, entries, 1)
                    for entries, audiences in ((False, passage_audiences), (True, entry_audiences))
                    if (stocked := self._added[entries].keys() & audiences)
                ):
                    found.append(stem)
        return found

    def _hits(self, searcher: Searcher, query: Query, audiences: set[int], entries: bool, most: int) -> list[Any]:
        """Both ways give the same hits."""
        share = sum(map(self._added[entries].__getitem__, audiences)) / sum(map(Counter.total, self._added))
        if share >= BROAD:
            hits = searcher.search(query, wanted := int(1.5 * most / share), count=False).hits
            shelved = zip(hits, _field(searcher, "shelf", hits), strict=True)
            theirs = [hit for hit, shelf in shelved if shelf % 2 == entries and shelf // 2 in audiences]
            if len(theirs) >= most or len(hits) < wanted:
                return theirs[:most]
        shelves = [2 * id + entries for id in audiences]
        return searcher.search(self._only(query, "shelf", shelves), most, count=False).hits

    def _only(self, query: Query, field: str, values: Iterable[int | str]) -> Query:
        """Narrow a query without changing its scores."""
        only = Query.const_score_query(Query.term_set_query(self._schema, field, list(values)), 0.0)
        return Query.boolean_query([(Occur.Must, query), (Occur.Must, only)])

    def _words(self, question: str, speaking: set[str], corrections: Sequence[str]) -> Query:
        weighted = []
        for term in terms(question) + list(corrections):
            sure = CORRECTED_WEIGHT if term in corrections else 1.0
            in_text = ADDRESSED_WEIGHT if term in speaking else 1.0
            for field, weight in ("text", in_text), ("about", ABOUT_WEIGHT), ("speakers", ABOUT_WEIGHT):
                weighted.append((Query.term_query(self._schema, field, term, "freq"), sure * weight))
        for phrase in phrases(question):
            for field, weight in ("text", 1.0), ("about", ABOUT_WEIGHT):
                weighted.append((Query.phrase_query(self._schema, field, list(phrase)), weight))
        return Query.boolean_query([(Occur.Should, Query.boost_query(query, weight)) for query, weight in weighted])

    def rebuild(self) -> None:
        self._writer.delete_all_documents()
        with engines().worker.connect() as connection:
            self._add(connection.execution_options(yield_per=10_000).execute(_PASSAGES))

    def reload(self, connection: Connection, numbers: list[int]) -> None:
        rows = connection.execute(_PASSAGES.where(Passage.number == func.any(numbers))).all()
        self._writer.delete_documents_by_query(Query.term_set_query(self._schema, "number", numbers))
        self._add(rows)

    def _add(self, rows: Iterable[Any]) -> None:
        for number, shelf, words, about, speakers, at in rows:
            document = Document()
            document.add_integer("number", number)
            document.add_integer("shelf", shelf)
            document.add_text("text", spaced(words))
            document.add_text("about", spaced(about))
            document.add_text("speakers", spaced(speakers))
            for key in keys_of(about):
                document.add_text("ticket", key)
            if at is not None:
                document.add_integer("at", at)
            self._writer.add_document(document)
            self._added[shelf % 2][shelf // 2] += 1
        self._writer.commit()
        self._index.reload()


def _field(searcher: Searcher, name: str, hits: list[Any]) -> list[Any]:
    return searcher.fast_field_values(name, [address for _, address in hits])
