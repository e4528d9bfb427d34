"""`fullbore desktop-entry`."""

import click


@click.command("desktop-entry")
@click.option("--remove", is_flag=True, help="Take it out again.")
def desktop_entry(remove: bool) -> None:
    """Add Fullbore to the desktop's list of applications."""
    from ..launch.desktop_entry import install_desktop_entry, remove_desktop_entry

    if remove:
        click.echo("Removed the desktop entry." if remove_desktop_entry() else "There is no desktop entry.")
    else:
        click.echo(f"Wrote {install_desktop_entry()}")
