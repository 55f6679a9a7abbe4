"""Imported first by a process that is short and mostly imports.

Looking for garbage would be a fifth of its work.
"""

import atexit
import gc

gc.set_threshold(250_000)
atexit.register(gc.freeze)
