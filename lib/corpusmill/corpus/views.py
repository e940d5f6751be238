"""SQL that shows a table of segments by the ids of live documents."""


def only_live(alias: str) -> str:
    """The join that keeps those rows of a table which belong to live documents."""
    same_row = f"l.segment = {alias}.segment AND l.row = {alias}.row"
    return f"JOIN {{live}} l ON {same_row} AND l.state = 'live'"


def by_document(table: str, *columns: str) -> str:
    """The SQL of a view with `id` and these columns, for a table with `row` in each segment."""
    shown = ", ".join(f"t.{column}" for column in columns)
    documents = "JOIN {documents} d ON d.segment = t.segment AND d.row = t.row"
    return f"SELECT d.id, {shown} FROM {{{table}}} t {only_live('t')} {documents}"
