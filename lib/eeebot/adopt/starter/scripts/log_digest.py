#!/usr/bin/env python3
"""Count the most frequent errors and warnings in a log."""

import argparse
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

TROUBLE = re.compile(r"\b(error|warning|critical|fatal)\b.*", re.IGNORECASE)


def digest(lines: Iterable[str]) -> Counter[str]:
    """Messages that differ only in their numbers count as one."""
    found = (TROUBLE.search(line) for line in lines)
    return Counter(re.sub(r"\d+", "N", match[0].strip()) for match in found if match)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    with parser.parse_args().log.open(errors="replace") as lines:
        for message, times in digest(lines).most_common(20):
            print(f"{times:>6}  {message}")


if __name__ == "__main__":
    main()
