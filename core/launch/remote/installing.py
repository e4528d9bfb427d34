"""The command that puts this very Fullbore on another machine."""

import json
import shlex
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

FAR_ENVIRONMENT = "~/.fullbore-venv"

_SOURCES = ("pyproject.toml", "README.md", "core", "docs", "gui", "resources", "src")


def release() -> str:
    return metadata.version("fullbore")


def install_command(destination: str) -> str:
    """It installs from wherever this one came, as pip recorded that, since no index need have it."""
    origin = json.loads(metadata.distribution("fullbore").read_text("direct_url.json") or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    install = f"python3 -m venv {FAR_ENVIRONMENT} && {FAR_ENVIRONMENT}/bin/pip install"

    def over_ssh(script: str) -> str:
        return shlex.join(["ssh", destination, script])

    if not url.startswith("file:"):
        requirement = f"git+{url}@{commit}" if commit else url or f"fullbore=={release()}"
        return over_ssh(f"{install} {shlex.quote(requirement)}")
    path = Path(url2pathname(urlsplit(url).path))
    inside = "cd $(mktemp -d)"
    if "archive_info" in origin:
        name = shlex.quote(f"./{path.name}")
        return f"{over_ssh(f'{inside} && cat > {name} && {install} {name}')} < {shlex.quote(str(path))}"
    pack = (
        ["git", "-C", str(path), "archive", commit] if commit else ["tar", "-cC", str(path), "-f-", *_SOURCES]
    )
    return f"{shlex.join(pack)} | {over_ssh(f'{inside} && tar -xf- && {install} .')}"
