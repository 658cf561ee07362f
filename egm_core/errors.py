"""Errors whose message is written for the user and shown without a traceback."""


class UserError(Exception):
    """Bad input, or a step asked for too early. The message names the cause and the way out."""


class ConflictError(UserError):
    """Someone else changed the same thing first."""


def explain(error: BaseException) -> str | None:
    """The message for a failure that the user can mend, or None for a fault of ours."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, MemoryError):
        return "This computer ran out of memory. The workspace is unchanged."
    if isinstance(error, OSError):
        cause = error.strerror or str(error)
        return f"{cause}: {error.filename}" if error.filename else cause
    return None
