"""Gather open stand-ins for StrokeGAN's fonts: python scripts/fetch_standins.py [FOLDER]

It needs apt-get and npm. docs/results/experiments.md says which font stands for which.
"""

import shutil
import sys
from pathlib import Path

from registry_packages import REPOSITORY, debian_package, npm_package

# By package: its version and its font.
DEBIAN = {
    "texlive-lang-chinese": ("2022.20230122-1", "FandolFang-Regular.otf"),
    "fonts-arphic-gbsn00lp": ("2.11-16", "gbsn00lp.ttf"),
    "fonts-smiley-sans": ("1.1.1-1", "SmileySans-Oblique.ttf"),
    "fonts-cwtex-yen": ("1.0-4", "cwyen.ttf"),
}
NPM = {
    "@expo-google-fonts/ma-shan-zheng": ("0.4.3", "MaShanZheng_400Regular.ttf"),
    "@expo-google-fonts/zcool-kuaile": ("0.4.2", "ZCOOLKuaiLe_400Regular.ttf"),
    "@fontsource/long-cang": ("5.3.0", "long-cang-chinese-simplified-400-normal.woff2"),
    "@fontsource/zcool-qingke-huangyou": (
        "5.3.0",
        "zcool-qingke-huangyou-chinese-simplified-400-normal.woff2",
    ),
}


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for unpack, packages in ((debian_package, DEBIAN), (npm_package, NPM)):
        for package, (version, font) in packages.items():
            shutil.copyfile(next(unpack(package, version).rglob(font)), folder / font)
    print(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else REPOSITORY / "build" / "standins")
