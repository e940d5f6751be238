"""Short forms of what a reader yields, and of damage to a file."""

from corpusmill.corpus.document import Document, Skipped


def outcomes(records):
    """A document's text, or what became of the record and at which position."""

    def outcome(record):
        if isinstance(record, Document):
            return record.text
        if isinstance(record, Skipped):
            return "skipped"
        return f"{'damaged' if record.damaged_file else 'rejected'} at {record.position}"

    return list(map(outcome, records))


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 0xFF]) + content[at + 1 :]
