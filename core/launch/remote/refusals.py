"""Why ssh ended, as a sentence that says what to do."""

import re

from ...errors import FullboreError
from .installing import FAR_ENVIRONMENT, install_command

SSH_FAILED, NOT_INSTALLED = 255, 127


class UnreachableError(FullboreError):
    """The network is at fault, so it is worth trying again. A refusal is not: that gets addresses banned."""


_REFUSALS = {
    "HOST IDENTIFICATION HAS CHANGED|host key for .* has changed|REVOKED HOST KEY": (
        "The host key of {host} has changed, so nothing was sent to it. Someone may be in between: "
        "ask its administrator, and run `ssh {host}` to see which known key to remove."
    ),
    "Host key verification failed": (
        "The host key of {host} is not known yet: run `ssh {host}` once, and check the key that it shows."
    ),
    r"Permission denied \(|Too many authentication failures": (
        "{host} refused your key. Fullbore cannot ask for a password or a passphrase: "
        "run `ssh-add`, or `ssh-copy-id {host}`, until `ssh {host}` needs neither."
    ),
    "bad configuration option|Bad owner or permissions|Unable to negotiate": (
        "ssh cannot connect to {host}: {said}"
    ),
}


def explain_ending(host: str, status: int | None, said: list[str]) -> FullboreError:
    """`status` is ssh's, or None if it fell silent. `said` are the last lines of its standard error."""
    text, last = "\n".join(said), (said[-1].rstrip(".")[:300] + "." if said else "it gave no reason.")
    if status is None:
        return UnreachableError(f"{host} does not answer: check that `ssh {host}` works.", field="host")
    if status == NOT_INSTALLED:
        return FullboreError(
            f"Fullbore is not installed on {host}, or not where ssh finds it (in {FAR_ENVIRONMENT}, on the "
            f"PATH, or in ~/.local/bin). To install it, run: {install_command(host)}",
            field="host",
        )
    if status != SSH_FAILED and status > 0:
        return incompatible(host, f"does not work with this one, and says: {last}")
    for pattern, message in _REFUSALS.items():
        if re.search(pattern, text, re.IGNORECASE):
            return FullboreError(message.format(host=host, said=last), field="host")
    # After a jump host's own complaint, ssh adds lines that name nobody.
    reason = next((line for line in said if line.startswith(("ssh:", "channel "))), None)
    reason = reason.removeprefix("ssh: ")[:300].rstrip(".") + "." if reason else last
    return UnreachableError(f"Cannot reach {host}: {reason}", field="host")


def incompatible(host: str, how: str) -> FullboreError:
    return FullboreError(
        f"The Fullbore on {host} {how} To install this one there, run: {install_command(host)}", field="host"
    )
