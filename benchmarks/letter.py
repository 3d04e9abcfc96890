"""Set the letter of docs/guides/from-paper.md in a font.

python benchmarks/letter.py MyHand.ttf docs/images/letter.png
"""

import argparse

from PIL import Image, ImageDraw, ImageFont

LETTER = """\
亲爱的外婆：
　　您好！院子里的腊梅开了吗？这边昨晚下了
今年的第一场雪，街上静悄悄的。我照您教的办法
煮了萝卜汤，味道总觉得差一点。
　　告诉您一件新鲜事：我只写了 400 个字，电脑
就把它们做成了一套“字体”，这封信就是用它打的。
　　我买好了 2 月 3 日的车票（G128，14:05 到），
您别来接，在家等我就好。Happy New Year!
　　　　　　　　　　　　　　想念您的小禾
"""
_SIZE, _LINE, _MARGIN = 64, 96, 56


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("font")
    parser.add_argument("out")
    options = parser.parse_args()
    font, lines = ImageFont.truetype(options.font, _SIZE), LETTER.splitlines()
    width = round(max(map(font.getlength, lines)))
    picture = Image.new("L", (width + 2 * _MARGIN, len(lines) * _LINE + _MARGIN), 255)
    for row, line in enumerate(lines, 1):
        ImageDraw.Draw(picture).text((_MARGIN, row * _LINE), line, 0, font, "ls")
    picture.save(options.out, optimize=True)


if __name__ == "__main__":
    main()
