"""Creates a conda-forge environment with py-rattler, on a machine with no conda installer."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def create(prefix: Path, package_cache: Path, specs: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(
        records, target_prefix=prefix, cache_dir=package_cache, show_progress=False
    )


if __name__ == "__main__":
    asyncio.run(create(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    # rattler's worker threads can crash an interpreter that is shutting down.
    os._exit(0)
