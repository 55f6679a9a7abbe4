"""The one kind of error that reaches a person without a traceback."""

from eeebot.base.redaction import redact


class EeebotError(Exception):
    """Something that a person must put right: what happened, and what to do about it."""

    def __init__(self, cause: str, remedy: str) -> None:
        cause = redact(cause)  # It often quotes what a server said.
        super().__init__(f"{cause.rstrip('.')}. {remedy}")
        self.cause = cause
        self.remedy = remedy


# No schema guards the host's private files, so a damaged one can fail in any of these ways.
DAMAGE = (EeebotError, OSError, ValueError, LookupError, TypeError, AttributeError)
