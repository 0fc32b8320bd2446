"""A conda environment with the tools and the libraries that the wheel is built with."""

import asyncio
import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path


def specs(listing: str) -> list[str]:
    """The packages of a list in env/, each as `name=version`."""
    lines = Path("env", f"{listing}.txt").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


@dataclass
class Package:
    name: str
    file_names: set[str]
    licences: Path


@dataclass
class CondaEnvironment:
    prefix: Path

    @classmethod
    def fetch(cls) -> "CondaEnvironment":
        """Installs it into the user's cache folder, unless an earlier build has."""
        wanted = specs("build") + specs("libraries")
        cache = Path(os.getenv("XDG_CACHE_HOME") or Path.home() / ".cache", "tilewright")
        prefix = cache / f"libraries-{hashlib.sha256(str(wanted).encode()).hexdigest()[:16]}"
        if not (stamp := prefix / ".installed").exists():
            print(f"Installing the libraries from conda-forge into {prefix}", flush=True)
            asyncio.run(_install(wanted, prefix))
            stamp.touch()
        return cls(prefix)

    def packages(self) -> list[Package]:
        records = (json.loads(path.read_bytes()) for path in self.prefix.glob("conda-meta/*.json"))
        return [
            Package(
                record["name"],
                {Path(file).name for file in record["files"]},
                Path(record["extracted_package_dir"], "info/licenses"),
            )
            for record in records
        ]


async def _install(wanted: list[str], prefix: Path) -> None:
    import rattler

    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], wanted, virtual_packages=machine)
    # Licences stay with the downloaded packages, so those are kept for as long as the environment.
    await rattler.install(records, prefix, cache_dir=prefix / "packages", show_progress=False)
