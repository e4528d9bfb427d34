"""The one error that is about a user's input, and not about a fault in Fullbore."""


class FullboreError(Exception):
    """Something the user gave cannot be used. The message is one sentence that says what, and what to do.

    `field` names the option at fault, if there is one, so that a form can mark it.
    """

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field
