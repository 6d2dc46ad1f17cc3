"""An HTML page is one document: its main text, and the date that it gives for itself."""

import re
from collections.abc import Iterator

from semtorch.corpus.readers.records import OpenFile, Record
from semtorch.corpus.text.cleaning import gap_for_tag
from semtorch.settings import DataSettings

_NOT_PROSE = (
    "//head | //script | //style | //noscript | //template | //svg | //nav | //aside | //footer | //select | //button"
    " | //header[not(ancestor::article or ancestor::main)] | //*[@role='navigation']"
)
# lxml reads these, plain or as references, but refuses to move them.
_CONTROLS = re.compile(
    r"[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(x0*(1?[\da-f]|fff[ef])(?![\da-f])|0*([12]?\d|3[01]|6553[45])(?!\d));?",
    re.IGNORECASE,
)
_DATE_NAMES = (
    "article:published_time",
    "datepublished",
    "pubdate",
    "publishdate",
    "publish_date",
    "citation_publication_date",
    "dc.date",
    "dcterms.date",
    "date",
)


def read_page(file: OpenFile, settings: DataSettings) -> Iterator[Record]:
    from lxml import etree, html

    content = _CONTROLS.sub(" ", file.whole(settings, file.declared_encoding()))
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    page = etree.fromstring(content.encode() or b" ", parser)
    if page is None:
        yield Record(1, "", None, {})
        return
    meta = {
        (tag.get("property") or tag.get("name") or tag.get("itemprop") or "").lower(): tag.get("content", "")
        for tag in page.iter("meta")
    }
    columns = {
        "title": page.findtext(".//title", "").strip(),
        "author": meta.get("author", ""),
        "url": meta.get("og:url") or page.xpath("string(//link[@rel='canonical']/@href)"),
    }
    linked = re.search(r'"datePublished"\s*:\s*"([^"]+)', content)
    time = page.xpath("string(//time[not(ancestor::aside or ancestor::nav or ancestor::footer)]/@datetime)")
    for element in page.xpath(_NOT_PROSE):
        element.drop_tree()
    # The page's own word comes first. A <time> may be anything's, so it yields to a date in the file's name.
    date = next(filter(None, map(meta.get, _DATE_NAMES)), linked and linked[1])
    if date is None and not file.dated:
        date = time or None
    main = next((found[0] for name in ("main", "article") if len(found := page.findall(f".//{name}")) == 1), page)
    main = main if 2 * len(main.text_content()) > len(page.text_content().strip()) else page
    for element in main.iter("*"):
        if gap := gap_for_tag(element.tag):
            element.text = gap * bool(len(element) or element.text) + (element.text or "")
            element.tail = gap + (element.tail or "")
    yield Record(1, main.text_content().strip(), date and str(date), {name: str(v) for name, v in columns.items()})
