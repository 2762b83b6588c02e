"""The finished page."""

from html import escape

import polars as pl

from hornbeam.io.files import PathLike, check_output
from hornbeam.io.streams import output_stream

PAGE_ENDINGS = (".html", ".htm")


class Report:
    """A self-contained page. A notebook shows it in the cell.

    Attributes:
        html: The page's text.
        summary: How many findings of each kind, and how many rules, there are, in words.
        findings: Those on the page, as one table whose `decision` can be filled in for `apply`.
    """

    def __init__(self, html: str, summary: str, findings: pl.DataFrame) -> None:
        self.html, self.summary, self.findings = html, summary, findings

    def save(self, path: PathLike) -> None:
        """Write the page atomically."""
        check_output(path, PAGE_ENDINGS)
        with output_stream(path) as stream:
            stream.write(self.html.encode())

    def __repr__(self) -> str:
        return f"<Report: {self.summary}>"

    def _repr_html_(self) -> str:
        return (
            '<iframe title="Hornbeam report" sandbox="allow-scripts allow-downloads" width="100%" '
            f'height="720" style="border:0" srcdoc="{escape(self.html)}"></iframe>'
        )
