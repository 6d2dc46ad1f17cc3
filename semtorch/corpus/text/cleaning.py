"""Taking markup, entities, control characters, links and the marks of typesetting out of a text."""

import html
import html.entities
import re

BLOCK_TAGS = frozenset(
    "address article aside blockquote body dd div dl dt figcaption figure footer h1 h2 h3 h4 h5 h6 head "  # noqa: SIM905
    "header hr html item li main nav ol p pre section table td th title tr ul".split()
)
# An attribute needs its `=`, so "a<b and c>d" is no tag. No pattern can scan the same text twice.
_ATTRIBUTES = r"""(?:\s++[\w:.-]++\s*+=(?:"[^"<]*+"|'[^'<]*+'|[^<>])*+)?\s*+/?"""
_IS_MARKUP = re.compile(rf"</(?!script|style)[a-z][\w:]*+>|<(?:br|hr|p|img|div|li){_ATTRIBUTES}>|<!--", re.IGNORECASE)
_MARKUP = re.compile(
    rf"<(script|style){_ATTRIBUTES}>(?:[^<]++|<(?!/?\1))*+</\1\s*>|<!--(?:[^<]|<(?!!--))*?-->|<[!?][a-z][^<>]*+>"
    rf"|</?([a-z][\w:.-]*+){_ATTRIBUTES}>",
    re.IGNORECASE | re.DOTALL,
)
_ENTITY = re.compile(r"&(?:amp[;；])*+(?:(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]\w{1,30})[;；]|(?<=[;；]))")
_INVISIBLE = re.compile(r"\x1b\[[\d;?]*+[a-zA-Z]|[\x00-\x08\x0e-\x1b\x7f]")
_PARTING = re.compile(r"[\x1c-\x1f\x80-\x9f]")
# Chinese text follows an address with no space, so that ends one.
_REST_OF_LINK = r"""(?:[.,;:!?()\[\]'*]*+(?![.,;:!?()\[\]'*"<>])[!-~\u00c0-\u1fff])*+"""
_LINK = re.compile(
    rf"(?:(?i:https?|ftp)://|(?<![a-zA-Z])www\.(?=\w)){_REST_OF_LINK}"
    r"|(?<![\w.+@-])(?:[\w.+-]++@[\w-]++(?:\.[\w-]++)++"
    # Without a path, Amazon.com or dot.com is a name in the text. "It ended.he/she left" lacks only a space.
    rf"|(?:[\w-]++\.)+(?:(?:com|org|net|gov|edu)(?:\.[a-z][a-z])?(?=/)|[a-z][a-z](?=/[a-z]*+[\dA-Z/_-])){_REST_OF_LINK})",
    re.ASCII,
)
_OMISSION = "[…]"
_LINE_END_HYPHEN = re.compile(r"[\u00ac\u00ad\u2010\u2011\u2e17](?=[ \t\r]*+\n)")
_BLANK_LINE = re.compile(r"\n[ \t\r]*+\n")


def clean(text: str) -> str:
    r"""Text that only mentions a tag, with no other markup in it, keeps the tag.

    >>> clean("<p>Caf&eacute; <b>R&amp;amp;D</b>\x1b[0m<script>go()</script></p>"), clean("x<y and z>1: <script>")
    ('Café R&D', 'x<y and z>1: <script>')
    """
    if "<" in text and _IS_MARKUP.search(text):
        text = _MARKUP.sub(_gap_for, text).strip()
    if "&" in text:
        text = _ENTITY.sub(_character_for, text)
    return _PARTING.sub(" ", _INVISIBLE.sub("", text))


def without_links(text: str) -> str:
    """
    >>> without_links("See https://a.org/x?y=1, (bit.ly/3x) or me@a.org. 见www.a.cn/新闻")
    'See […], ([…]) or […]. 见[…]新闻'
    """
    return _LINK.sub(_OMISSION, text)


def with_plain_lines(text: str, double_spaced: bool) -> str:
    """One kind of line break, and one kind of hyphen before it."""
    text = _LINE_END_HYPHEN.sub("-", text.replace("\r\n", "\n"))
    return _BLANK_LINE.sub("\n", text) if double_spaced else text


def gap_for_tag(name: str) -> str:
    return "\n\n" if name in BLOCK_TAGS else {"br": "\n", "img": " ", "s": " ", "w": " ", "lb": "\n"}.get(name, "")


def _gap_for(markup: re.Match[str]) -> str:
    return gap_for_tag(markup[2].lower()) if markup[2] else " "


def _character_for(entity: re.Match[str]) -> str:
    if entity[1] is None:
        return "&"
    known = entity[1].startswith("#") or f"{entity[1]};" in html.entities.html5
    return html.unescape(f"&{entity[1]};") if known else entity[0].replace("amp;", "")
