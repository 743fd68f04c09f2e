"""How text and questions become search terms."""

import re
import unicodedata
from collections.abc import Collection
from itertools import pairwise

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from .identifiers import as_words, with_parts

# Scripts that put no spaces between words are indexed a character at a time, and searched in pairs.
# Thai and Lao, Myanmar, Khmer, kana, Han, Hangul.
_UNSPACED = re.compile(
    r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]"
)
# A word as a reader sees it, with the punctuation of "S.L.A" and "C++".
_WORD = re.compile(
    rf"{_UNSPACED.pattern}|[A-Za-z](?:(?:\.[A-Za-z]\b)+|#(?!\w)|\+\+)|(?:(?!{_UNSPACED.pattern})[^\W_])+"
)

_FILLER = """a about after all also am an and any are as at be been being but by can could d did do does for from had
has have he her hers him his how i if in into is it its ll m may me might my of on or our ours re s shall she should so
some t than that the their them then there these they this those to us ve was we were what when where which who whom
whose why will with would you your"""
# These say that something is asked for, and nothing about what.
_ASKING = """summarise summarize summary discuss discussed discussing discussion discussions talk talked talking think
thought say says said mention mentioned opinion tell explain please"""
_CALENDAR = """monday tuesday wednesday thursday friday saturday sunday january february march april may june july
august september october november december"""


def _analyzer(*dropped: str) -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(200)).filter(Filter.lowercase())
    builder = builder.filter(Filter.ascii_fold()).filter(Filter.custom_stopword(list(dropped)))
    return builder.filter(Filter.stemmer("english")).build()


ALL_WORDS = _analyzer()
_key_words = _analyzer(*_FILLER.split(), *_ASKING.split())
_name_words = _analyzer(*_FILLER.split(), *_ASKING.split(), *_CALENDAR.split())


def spaced(text: str) -> str:
    """Prepare a text for the analysers, which only split at spaces and punctuation."""
    if not text.isascii():
        text = _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFKC", text))
    return with_parts(as_words(text))


def terms(text: str) -> list[str]:
    """The stems that carry meaning, each once."""
    return list(dict.fromkeys(_key_words.analyze(spaced(text)) or ALL_WORDS.analyze(spaced(text))))


def names(question: str) -> set[str]:
    """The stems of the words that are capitalised inside a sentence."""
    inner = re.findall(r"(?<=[^.!?\s]) +(\w+)", question)
    capitalised = [word for word in inner if word[0].isupper()]
    return set(_name_words.analyze(spaced(" ".join(capitalised)))) if len(capitalised) < len(inner) else set()


def phrases(question: str) -> list[list[str]]:
    """Quoted phrases, and words made of several parts: ticket keys, code identifiers, unspaced scripts."""
    quoted = [ALL_WORDS.analyze(spaced(phrase)) for phrase in re.findall(r'["“]([^"“”]+)["”]', question)]
    joined = [ALL_WORDS.analyze(spaced(word)) for word in question.split() if not re.search(r"\w['’]\w", word)]
    pairs = [list(pair) for parts in joined for pair in pairwise(parts)]
    return [phrase for phrase in quoted if len(phrase) > 1] + pairs


def matches(text: str, stems: Collection[str]) -> list[tuple[int, int]]:
    """Return where each word that has one of these stems starts and ends."""
    words = _WORD.finditer(text)
    return [word.span() for word in words if any(stem in stems for stem in ALL_WORDS.analyze(spaced(word[0])))]
