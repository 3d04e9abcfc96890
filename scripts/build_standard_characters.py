"""Rebuild the list of the 8,105 standard characters from Unihan's kTGH field.

python scripts/build_standard_characters.py
"""

import bz2
import re

from registry_packages import REPOSITORY, debian_package

OUT = REPOSITORY / "glyphforge" / "bundled" / "standard-characters.txt"
NOTICE = """\
standard-characters.txt is modified from Unihan_OtherMappings.txt of the Unicode Character
Database 15.0.0, © 2022 Unicode, Inc. It keeps only the characters that have a kTGH field, in the
order of that field.

"""


def main() -> None:
    package = debian_package("unicode-data", "15.0.0-1") / "usr/share"
    mappings = bz2.decompress((package / "unicode/Unihan_OtherMappings.txt.bz2").read_bytes())
    rows = re.findall(r"(?m)^U\+(\w+)\tkTGH\t2013:(\d+)$", mappings.decode())
    numbered = sorted((int(number), chr(int(code, 16))) for code, number in rows)
    OUT.write_text("".join(f"{c}\n" for _, c in numbered), encoding="utf-8", newline="\n")
    terms = (package / "doc/unicode-data/copyright").read_text(encoding="utf-8")
    licence = terms[terms.index("UNICODE, INC. LICENSE AGREEMENT") :].strip()
    OUT.with_suffix(".LICENSE.txt").write_text(f"{NOTICE}{licence}\n", "utf-8", newline="\n")


if __name__ == "__main__":
    main()
