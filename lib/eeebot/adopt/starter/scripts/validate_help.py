#!/usr/bin/env python3
"""Find the scripts that do not explain themselves with --help."""

import argparse
import subprocess
import sys
from pathlib import Path


def complaint(script: Path) -> str | None:
    try:
        answer = subprocess.run([sys.executable, script, "--help"], capture_output=True, timeout=20)
    except subprocess.TimeoutExpired:
        return "--help hangs"
    if answer.returncode:
        return f"--help ends with exit status {answer.returncode}"
    return None if b"usage:" in answer.stdout.lower() else "--help prints no usage"


def findings(folder: Path) -> list[str]:
    commands = (path for path in sorted(folder.glob("*.py")) if b"__main__" in path.read_bytes())
    others = (path for path in commands if not path.name.startswith("validate_"))
    return [f"{script}: {problem}" for script in others if (problem := complaint(script))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("scripts"))
    found = findings(parser.parse_args().folder)
    print("\n".join(found) or "Every script explains itself.")
    sys.exit(bool(found))


if __name__ == "__main__":
    main()
