"""Fonts that have every character of a figure's labels."""

import logging
from functools import cache
from importlib.resources import files

from matplotlib import font_manager

log = logging.getLogger(__name__)

_USUAL = "DejaVu Sans"
_CHINESE = ("Noto Sans CJK SC", "Noto Sans CJK JP")  # faces of one file; an older Matplotlib sees only the second


@cache
def _add_chinese_font() -> None:
    font_manager.fontManager.addfont(str(files("noto_cjk_sans_otc") / "NotoSansCJK-Regular.ttc"))


def families_for(text: str) -> list[str]:
    """Matplotlib's own font; then the Chinese one that we bring, and the system's, for whatever it lacks."""

    def lacking(path: str, codes: set[int]) -> set[int]:
        font = font_manager.get_font(path)
        return {code for code in codes if not font.get_char_index(code)}

    families = [_USUAL]
    missing = lacking(font_manager.findfont(_USUAL), set(map(ord, "".join(text.split()))))
    if missing:
        _add_chinese_font()
        fonts = [font for font in font_manager.fontManager.ttflist if "Last Resort" not in font.name]
        for font in sorted(
            fonts, key=lambda font: (font.name != _CHINESE[0], font.name != _CHINESE[1], font.weight != 400)
        ):
            if missing and (still := lacking(font.fname, missing)) != missing:
                families = [*families, font.name]
                missing = still
    if missing:
        log.warning("No font here has %s. Install one that does, such as Noto Sans for that script.", chr(min(missing)))
    return families
