"""Takes fillers and stutters out of a sentence, and leaves its meaning."""

import re

_NOISE = re.compile(r"(?:, )?(?<![\w/.`-])(?:[Uu]h+|[Uu]m+|[Ee]rm|[Hh]mm+|[Mm]m-hmm)(?![\w/`-]),?")
_ASIDES = "you know|i mean|like|basically|actually|i guess|kind of|sort of|let's say|yeah|well|okay|right|obviously"
_ASIDE = re.compile(
    rf",(?: (?:{_ASIDES}),)+|,(?: (?:{_ASIDES}|so))+(?=[.?!]?$)|(?<!if )(?<!as )(?<!let )\b(?:you know|i mean|like),",
    re.IGNORECASE,
)
_STUTTER = re.compile(r"\b((?:[a-z']+ ){0,3}?[a-z']+)(?:(?:,|…|\.\.\.)? \1\b(?![-'’]))+", re.IGNORECASE)
_OPENERS = re.compile(
    r"^(?:(?:(?:ok(?:ay)?|alright|all right|yeah|yep|oh|so(?! far| that| long)|and|but|also|anyways?|basically|fyi"
    r"|btw|fwiw|psa|actually|heads[ -]up|for the record|by the way|i mean|@(?:here|channel|everyone)"
    r"|(?:just )?(?:as )?(?:a )?(?:quick |friendly )?reminder(?: that)?|(?:please )?(?:note|remember) that"
    r"|(?:just )?to (?:be clear|clarify|confirm|recap|summari[sz]e))(?![\w'’/.-]\w|\w)"
    r"|(?:(?:hey|hi|hello)(?: \w+)?|well|right|sure|cool|great|thanks|team|all|folks|note|update|however|again|then"
    r"|like|finally|additionally|therefore|it's decided|tl;?dr)(?= ?[,:!—–]| - ))[\s,:!.—–-]*)+",
    re.IGNORECASE,
)


def tidy(text: str, *, spoken: bool) -> str:
    """Remove what only keeps the talk going."""
    text = _NOISE.sub("", text)
    if spoken:
        text = _STUTTER.sub(r"\1", " ".join(_ASIDE.sub("", text).split()))
    return _OPENERS.sub("", " ".join(text.split()).lstrip(",;: ")).strip(" ,") or text
