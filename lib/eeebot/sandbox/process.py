"""Runs one process with caps on its memory, file size, time and output."""

import os
import select
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from eeebot.sandbox.usage import Meter, memory_cap

KEPT_OUTPUT_BYTES = 64_000
MAX_OUTPUT_BYTES = 50_000_000
MAX_WRITTEN_FILE_BYTES = 256 * 2**20


class Result(NamedTuple):
    status: int | None  # None if it was stopped.
    output: str
    seconds: float
    stopped: str | None = None  # Why, in words that follow "it".

    @property
    def ending(self) -> str:
        return self.stopped or f"ended with exit status {self.status}"


def run_capped(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    seconds: float,
    reserved_bytes: int = 0,
) -> Result:
    # A stricter limit that the host has already set makes ulimit fail, and stays.
    mapped = memory_cap() + reserved_bytes
    limits = f"ulimit -c 0; ulimit -d {mapped // 1024}; ulimit -f {MAX_WRITTEN_FILE_BYTES // 512}"
    started = time.monotonic()
    with subprocess.Popen(
        ["/bin/sh", "-c", f'{{ {limits}; }} 2>/dev/null; exec "$@"', "sh", *command],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        try:
            output, stopped = _watch(process, seconds, Meter(process.pid, folder))
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    status = None if stopped else process.returncode
    return Result(status, output.decode(errors="replace"), time.monotonic() - started, stopped)


def _watch(
    process: "subprocess.Popen[bytes]", seconds: float, meter: Meter
) -> tuple[bytes, str | None]:
    """The start and the end of what a process prints, and why it had to be stopped."""
    assert process.stdout
    deadline = time.monotonic() + seconds
    half = KEPT_OUTPUT_BYTES // 2
    kept, total, stopped = bytearray(), 0, None
    while not stopped:
        ended = process.poll() is not None
        ready = select.select([process.stdout], [], [], 0 if ended else 0.1)[0]
        chunk = os.read(process.stdout.fileno(), 2**16) if ready else b""
        if ended and not chunk:
            break
        if ready and not chunk:  # It closed its output, and may or may not be about to end.
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
        total += len(chunk)
        kept += chunk
        del kept[half:-half]
        if total > MAX_OUTPUT_BYTES:
            stopped = f"was stopped for printing more than {MAX_OUTPUT_BYTES:,} bytes"
        elif time.monotonic() > deadline:
            stopped = f"was stopped after {seconds:.0f} s"
        elif excess := meter.excess():
            stopped = f"was stopped for {excess}"
    if total > len(kept):
        kept[half:half] = f"\n[… {total - len(kept)} bytes cut …]\n".encode()
    return bytes(kept), stopped
