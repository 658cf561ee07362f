"""Errors that are written for the user and shown without a traceback."""

from collections.abc import Mapping

from egm_core.windows import shell_word


class UserError(Exception):
    """Bad input, or a step asked for too early.

    `cause` says what is wrong and `remedy` what to do, in sentences that hold on a page and in a terminal alike.
    What holds in only one of them has a field of its own: a terminal adds the whole `command` to run, or the
    `option` to give, and the dashboard links to the `page` of that name.
    """

    def __init__(self, cause: str, remedy: str = "", *, command: str = "", option: str = "", page: str = "") -> None:
        super().__init__(cause)
        self.cause, self.remedy, self.command, self.option, self.page = cause, remedy, command, option, page

    @property
    def text(self) -> str:
        """What a page shows."""
        return f"{self.cause} {self.remedy}".strip()

    def __str__(self) -> str:
        how = (self.option and f"Use {self.option}.", self.command and f"Run: {self.command}")
        return " ".join(filter(None, (self.text, *how)))


class ConflictError(UserError):
    """Someone else changed the same thing first."""


class Question(UserError):
    """Input that can be read in several ways. Nothing is stored until the user has chosen one.

    `key` names the question, and `choices` gives each answer with what it means. `option` is another way to settle it.
    """

    def __init__(
        self, cause: str, key: str = "", choices: Mapping[str, str] | None = None, *, option: str = ""
    ) -> None:
        super().__init__(cause, option=option)
        self.key, self.choices = key, dict(choices or {})

    def __str__(self) -> str:
        if not self.choices:
            return super().__str__()
        ways = [f"  --answer {shell_word(f'{self.key}={name}')}  {text}" for name, text in self.choices.items()]
        ways += [f"Or use {self.option}."] * bool(self.option)
        return "\n".join([f"{self.text} Nothing was stored. Run it again with one of:", *ways])


def explain(error: BaseException) -> UserError | None:
    """A failure that the user can mend as a `UserError`, or None for a fault of ours."""
    if isinstance(error, UserError):
        return error
    if isinstance(error, MemoryError):
        return UserError("This computer ran out of memory. The workspace is unchanged.")
    if isinstance(error, OSError):
        cause = error.strerror or str(error)
        return UserError(f"{cause}: {error.filename}" if error.filename else cause)
    return None
