"""The command that puts this very Fullbore on another machine, or in another Python."""

import json
import shlex
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

FAR_ENVIRONMENT = "~/.fullbore-venv"

_SOURCES = ("pyproject.toml", "README.md", "core", "docs", "gui", "resources", "src")


def release() -> str:
    return metadata.version("fullbore")


def requirement() -> str:
    """What to give pip for this very Fullbore: wherever it came from, since no index need have it."""
    origin = _origin()
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    if url.startswith("file:") and not commit:
        return url2pathname(urlsplit(url).path)
    return f"git+{url}@{commit}" if commit else url or f"fullbore=={release()}"


def _origin() -> dict[str, Any]:
    return json.loads(metadata.distribution("fullbore").read_text("direct_url.json") or "{}")


def install_command(destination: str) -> str:
    """Sources that are on this machine are sent along."""
    origin = _origin()
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    install = f"python3 -m venv {FAR_ENVIRONMENT} && {FAR_ENVIRONMENT}/bin/pip install"

    def over_ssh(script: str) -> str:
        return shlex.join(["ssh", destination, script])

    if not url.startswith("file:"):
        return over_ssh(f"{install} {shlex.quote(requirement())}")
    path = Path(url2pathname(urlsplit(url).path))
    inside = "cd $(mktemp -d)"
    if "archive_info" in origin:
        name = shlex.quote(f"./{path.name}")
        return f"{over_ssh(f'{inside} && cat > {name} && {install} {name}')} < {shlex.quote(str(path))}"
    pack = (
        ["git", "-C", str(path), "archive", commit] if commit else ["tar", "-cC", str(path), "-f-", *_SOURCES]
    )
    return f"{shlex.join(pack)} | {over_ssh(f'{inside} && tar -xf- && {install} .')}"
