"""The live server's child: draws one path to standard output."""

import json
import sys
from contextlib import closing
from pathlib import Path

from eeebot.base import short_lived  # noqa: F401
from eeebot.base.errors import EeebotError
from eeebot.git.repository import Repository
from eeebot.site.paths import NO_SUCH_PAGE
from eeebot.state.instance import Instance


def draw(instance: Instance, path: str, is_local: bool) -> bytes | None:
    """Each kind imports its own modules, to keep the process small."""
    if path.endswith(".html"):
        from eeebot.site import build, view

        transcripts = is_local or view.settings_of(instance)["transcripts"]
        return build.draw(view.View(instance, transcripts, is_live=True), path)
    from eeebot.audit.status import status_of
    from eeebot.site import prometheus

    return (
        prometheus.of(instance) if path == "metrics" else json.dumps(status_of(instance))
    ).encode()


def main(root: str, audience: str, path: str) -> int | str:
    try:
        with closing(Instance(Repository(Path(root)))) as instance:
            instance.tip()
            content = draw(instance, path, audience == "local")
    except EeebotError as error:
        return str(error)
    if content is None:
        return NO_SUCH_PAGE
    if audience != "local":
        from eeebot.site import leaks

        content = leaks.masked(leaks.without_gateway(content))
    sys.stdout.buffer.write(content)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
