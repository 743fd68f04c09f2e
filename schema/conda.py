"""Installs programs from conda-forge."""

import sys
from pathlib import Path

from filelock import FileLock

from .settings import settings


def install_once(name: str, packages: list[str], folder: Path) -> None:
    """Install the packages into a folder, and say so, unless they are there. Rattler's errors share no type."""
    import asyncio

    from rattler import Gateway, VirtualPackage, install, solve

    downloads = settings().cache / "downloads"

    async def fetch() -> None:
        gateway = Gateway(cache_dir=downloads)
        records = await solve(["conda-forge"], packages, gateway=gateway, virtual_packages=VirtualPackage.detect())
        megabytes = sum(record.size or 0 for record in records) // 10**6
        print(f"Downloading {name} ({megabytes:,} MB) from conda-forge, once.", file=sys.stderr)
        await install(records, folder, cache_dir=downloads, show_progress=False)

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / f"{folder.name}.lock"):
        if not is_installed(folder):
            asyncio.run(fetch())
            (folder / ".installed").touch()


def is_installed(folder: Path) -> bool:
    return (folder / ".installed").exists()
