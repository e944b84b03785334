"""A table that gives each clip's site or speaker."""

from collections.abc import Collection
from pathlib import Path

from sedkit.core.errors import InputError
from sedkit.io.clip_names import ClipNames
from sedkit.io.table_columns import heading_key
from sedkit.io.table_kinds import class_columns
from sedkit.io.table_rows import unguarded
from sedkit.io.tables import read_table


def read_sites(path: Path, names: Collection[str]) -> dict[str, str]:
    """The site of each of `names`. The table may list other clips too."""
    table = read_table(path)
    columns = (
        class_columns(table) if table.header else [it for role, it in table.roles.items() if role != "name"]
    )
    if len(columns) > 1:
        columns = [
            it for it in columns if table.header and heading_key(table.header[it]) in ("site", "speaker")
        ]
    if len(columns) != 1:
        raise InputError.at(path, table.header_line, "a table of sites needs the columns filename and site")
    listed: dict[str, str] = {}
    for row, name in enumerate(table.column("name")):
        if not (site := unguarded(table.rows[row][columns[0]])):
            raise table.error(row, f"clip '{name}' has no site")
        if listed.setdefault(name, site) != site:
            raise table.error(row, f"clip '{name}' already has the site '{listed[name]}'")
    index = ClipNames(listed)
    sites = {name: {listed[match] for match in index.candidates(name)} for name in names}
    for name, found in sites.items():
        if len(found) != 1:
            raise InputError.at(path, None, f"clip '{name}' has {'several sites' if found else 'no site'}")
    return {name: found.pop() for name, found in sites.items()}
