"""The options of the jobs that read rows of text: tables, records and text vectors."""

from typing import Annotated, Any, Literal

from ..files.hints import checked_hints
from .options import option
from .spec import JobSpec


class RowReadingJob(JobSpec, frozen=True, kw_only=True):
    encoding: Annotated[str | None, option("The encoding of text.", unset="detected")] = None
    delimiter: Annotated[
        str | None, option("The character after a row's first cell, or tab or space.", unset="detected")
    ] = None
    decimal: Annotated[
        Literal["point", "comma"] | None,
        option("What starts a fraction in text.", unset="detected", label="Decimal mark"),
    ] = None
    header_lines: Annotated[
        int | None, option("Lines of title and header above the first row.", unset="detected", at_least=0)
    ] = None

    def hints(self) -> dict[str, Any]:
        """These options, checked, as keywords for a reader."""
        given = {name: getattr(self, name) for name in ("encoding", "delimiter", "decimal", "header_lines")}
        checked_hints(**given)
        return given
