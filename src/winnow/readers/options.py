"""How to read a file. Each field is an option of the command line, which needs nothing else imported to list them."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class ReadOptions:
    #: csv, tsv, parquet, jsonl, svmlight, vw or npz. By default the extension says.
    format: str | None = None
    #: The columns of a table that hold the label and the sample weight. A trained model remembers them.
    label: str | None = None
    weight: str | None = None
    #: The declared classes, as typed. Only these words are labels in VW text.
    classes: tuple[str, ...] = ()
    #: The names of the columns of a delimited file that has no header.
    columns: tuple[str, ...] = ()
    #: Go on past a bad row, and count it.
    skip_bad_rows: bool = False
    #: What settles an ambiguous table. By default each is judged from the first rows.
    delimiter: str | None = None
    decimal: str | None = None
    quote: str | None = None
    header_line: int | None = None
    date_format: str | None = None
    encoding: str = "utf-8"
