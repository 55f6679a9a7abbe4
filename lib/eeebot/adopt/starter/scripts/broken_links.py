#!/usr/bin/env python3
"""Find Markdown links to files that do not exist."""

import argparse
import re
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

LINK = re.compile(r"\]\(([^)\s]+)")


def broken_links(page: Path) -> list[str]:
    links = map(urlsplit, LINK.findall(page.read_text(encoding="utf-8", errors="replace")))
    local = (unquote(link.path) for link in links if not link.scheme and not link.netloc)
    return [path for path in local if not (page.parent / path).exists()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    pages = sorted(parser.parse_args().folder.rglob("*.md"))
    problems = [f"{page}: {link}" for page in pages for link in broken_links(page)]
    print("\n".join(problems) or "No broken links.")
    sys.exit(bool(problems))


if __name__ == "__main__":
    main()
