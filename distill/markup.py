"""Takes the markup out of a sentence. Code and addresses stay exactly as they are."""

import re

_LITERAL = re.compile(r"(`[^`]{1,300}`|https?://[^\s<>()\[\]|]{1,500})")
_IMAGE = re.compile(
    r"!\[[^\[\]]{0,200}\]\([^()]{1,2000}\)|<img\b[^<>]{0,2000}>|![^!\n]{1,200}\.(?:png|jpe?g|gif)(?:\|[^!\n]{0,80})?!"
)
_LINK = re.compile(
    r"\[(?P<label>[^\[\]]{0,200})\]\((?P<url>(?:[^()\s]|\([^()\s]{0,80}\)){1,500})(?: \"[^\"]{0,200}\")?\)"
    r"|\[(?P<jira_label>[^\[\]|]{1,200})\|(?P<jira_url>[^\[\]\s]{1,500})\]"
)
_STRUCK = re.compile(r"~~(?=\S).{1,2000}?~~|(?<!\S)~(?=[^\s\d/.])[^~\n]{1,2000}(?<! )~(?!\w)|<(del|s)>.*?</\1>", re.S)
_AROUND_LITERALS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[<\[](https?://[^\s<>\[\]]{1,500})[>\]]", r"\1"),
        (r"\{\{([^{}]{1,200})\}\}", r"`\1`"),
        (r"^\*(?=[A-Z][a-z]+ [^*]*$)|(?<=[.!?])[*\\]$", ""),  # emphasis that spans sentences, and a line break
        (r"^\s{0,3}(?:#{1,6}|h[1-6]\.)\s+", ""),
        (r"(?:^|(?<=[\s(]))(?:/?[Cc][Cc]|FYI|ping):?(?:[ ,]+(?:and )?(?:@[\w.-]+(?: [A-Z]\w+)?|\[~\S+\]))+\W*$", ""),
    )
]
_IN_PROSE = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\[~([^\[\]]{1,80})\]", r"@\1"),
        (r"\[([^\[\]]{1,200})\]\[[\w -]{0,60}\]", r"\1"),
        (r"\{(?:color|panel)[^{}]{0,80}\}|\{[*_]\}|</?(?:b|i|em|strong|p|code)>", ""),
        (r"<br ?/?>|&nbsp;", " "),
        (r"(?<![\w/*])\*\*(?![\s/*]|kwargs)|(?<![\s/*])\*\*(?![\w/*])|^\*\*$", ""),
        (r"(?<![^\s(\"“])([*_])(\w[^*_]{0,200}?)(?<! )\1(?![^\s.,;:!?)\"”])", r"\2"),
        (r"(?<![\w:]):[a-z+][a-z0-9_+-]{0,40}:(?![\w:])|[\U0001f300-\U0001faff\u2600-\u27bf\ufe0f]", ""),
        (r"\\([_*\[\]#.-])(?!\w*\\)", r"\1"),
        (r"[\x00-\x08\x0e-\x1f\x7f]", ""),
    )
]
_UNMARKED = re.compile(r"[A-Za-z0-9 ,.'?;%/-]*")


def plain(text: str, *, addresses: bool = True) -> str:
    """Return the text as a reader sees it. A link keeps its address in brackets, if `addresses` are wanted."""
    if not _UNMARKED.fullmatch(text):
        text = _LINK.sub(lambda link: _spelt_out(link, addresses), _IMAGE.sub("", text))
        for pattern, replacement in _AROUND_LITERALS:
            text = pattern.sub(replacement, text)
        text = "".join(part if index % 2 else _prose(part) for index, part in enumerate(_LITERAL.split(text)))
    return " ".join(text.split())


def without_struck_out(text: str) -> str:
    """Blank what is struck out, keeping every other character in its place."""
    return _STRUCK.sub(lambda struck: " " * len(struck[0]), text) if "~" in text or "</" in text else text


def _spelt_out(link: re.Match[str], addresses: bool) -> str:
    label, url = link["label"] or link["jira_label"] or "", link["url"] or link["jira_url"]
    if not label or label == url:
        return url
    return f"{label} ({url})" if addresses and url.startswith("http") else label


def _prose(text: str) -> str:
    for pattern, replacement in _IN_PROSE:
        text = pattern.sub(replacement, text)
    return text
