"""The punctuation of Chinese and Japanese, and its forms in vertical text."""

COMMON = "，。、．；：？！“”‘’（）《》〈〉【】「」『』〔〕［］…—·～"
"""Enough to set ordinary prose."""
ONLY_IN_TAIWAN, ONLY_IN_JAPAN = "‧", "・ー〜―‥"

STOPS, TALL_STOPS = "，。、．", "；：？！"
OPENING, CLOSING = "（《〈【「『〔［〖｛", "）》〉】」』〕］〗｝"
OPENING_QUOTES, CLOSING_QUOTES = "“‘", "”’"
DASHES = "—―"
"""Two of them join into one line."""

_OWN_FORMS = {
    **dict(zip("，。、；：？！", "︐︒︑︔︓︖︕", strict=True)),
    **dict(zip(OPENING, "︵︽︿︻﹁﹃︹﹇︗︷", strict=True)),
    **dict(zip(CLOSING, "︶︾﹀︼﹂﹄︺﹈︘︸", strict=True)),
    **dict(zip("…‥—", "︙︰︱", strict=True)),
}
HORIZONTAL_FORMS = {vertical: mark for mark, vertical in _OWN_FORMS.items()}
"""The mark that each vertical form is made from."""
VERTICAL_FORMS = _OWN_FORMS | dict(zip("“”‘’―", "﹃﹄﹁﹂︱", strict=True))
"""The character that takes each mark's place. Quotation marks become corner brackets."""

# Unicode has no characters for the vertical forms of these.
MIRRORED = "ー〜～"
SMALL_KANA = "ぁぃぅぇぉっゃゅょゎァィゥェォッャュョヮヵヶ"

MARKS = frozenset([*COMMON, *ONLY_IN_TAIWAN, *ONLY_IN_JAPAN, *_OWN_FORMS, *HORIZONTAL_FORMS])
"""All of them fill a whole cell, though Unicode calls the width of some ambiguous."""
