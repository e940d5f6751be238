"""SQL that shows a table of segments by the ids of live documents."""


def same_row(first: str, second: str) -> str:
    return f"{first}.segment = {second}.segment AND {first}.row = {second}.row"


def only_live(alias: str) -> str:
    """The join that keeps those rows of a table which are live before any filter."""
    return f"JOIN {{live}} l ON {same_row('l', alias)} AND l.state = 'live'"


def only_kept(alias: str) -> str:
    """The joins that keep those rows of a table which belong to kept documents."""
    return f"{only_live(alias)} ANTI JOIN {{dropped}} x ON {same_row('x', alias)}"


def by_document(table: str, *columns: str) -> str:
    """The SQL of a view with `id` and these columns, for a table with `row` in each segment."""
    shown = ", ".join(f"t.{column}" for column in columns)
    documents = f"JOIN {{documents}} d ON {same_row('d', 't')}"
    return f"SELECT d.id, {shown} FROM {{{table}}} t {only_kept('t')} {documents}"
