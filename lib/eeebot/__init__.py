"""eeebot improves a Git repository unattended."""

import sys

from eeebot.aliases import Finder

sys.meta_path.insert(0, Finder())
