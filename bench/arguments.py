"""What the benchmarks' command lines share."""

import argparse
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

#: Where models are kept from one benchmark to the next.
WORK = Path(tempfile.gettempdir()) / "tilewright-bench"


def some_of(choices: Iterable[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        words = [word for word in text.split(",") if word]
        if unknown := set(words) - set(choices):
            raise argparse.ArgumentTypeError(f"{unknown} is not among {','.join(choices)}")
        return words

    return parse
