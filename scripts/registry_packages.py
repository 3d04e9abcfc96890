"""Fetch and unpack pinned packages through the registries' own clients."""

import subprocess
import tarfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
DOWNLOADS = REPOSITORY / "build" / "downloads"


def debian_package(name: str, version: str) -> Path:
    """Return the root of an unpacked Debian package."""
    archive = DOWNLOADS / f"{name}_{version.replace(':', '%3a')}_all.deb"
    _download(archive, ["apt-get", "download", f"{name}={version}"])
    root = DOWNLOADS / archive.stem
    subprocess.run(["dpkg-deb", "--extract", archive, root], check=True)
    return root


def npm_package(name: str, version: str) -> Path:
    """Return the root of an unpacked npm package."""
    archive = DOWNLOADS / f"{name.lstrip('@').replace('/', '-')}-{version}.tgz"
    _download(archive, ["npm", "pack", "--silent", f"{name}@{version}"])
    with tarfile.open(archive) as contents:
        contents.extractall(DOWNLOADS / archive.stem, filter="data")
    return DOWNLOADS / archive.stem / "package"


def _download(archive: Path, command: list[str]) -> None:
    if not archive.exists():
        DOWNLOADS.mkdir(parents=True, exist_ok=True)
        subprocess.run(command, cwd=DOWNLOADS, check=True)
