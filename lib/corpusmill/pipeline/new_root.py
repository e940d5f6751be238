"""Whether a build may make a new root. This is asked before Java starts, so it imports little."""

from corpusmill.errors import InputError
from corpusmill.io.outputs import failures_of_writing
from corpusmill.pipeline.options import BuildOptions
from corpusmill.store.layout import MARKER
from corpusmill.store.runs import visible_names


def makes_new_root(options: BuildOptions) -> bool:
    """Whether inputs go into an empty folder, so that there is work unless they are refused.

    Any other run must be planned to tell.
    """
    if options.dry_run or options.refresh or not (options.inputs or options.links):
        return False
    with failures_of_writing(options.root):
        storage = options.storage
        return not storage.is_file() and not visible_names(storage)


def require_place_for_root(options: BuildOptions) -> None:
    """Check a location that has no snapshot: a slip must not put tables among someone's files."""
    storage = options.storage
    if options.refresh:
        raise InputError(
            f"nothing is published in {storage.location}, so there is nothing to refresh. "
            f"Start with: corpusmill build INPUT --out {storage.location}"
        )
    if storage.is_file():
        raise InputError(f"{storage.location} is a file. A root is a folder.")
    names = visible_names(storage)
    if names and not any(name.startswith(MARKER) for name in names):
        raise InputError(
            f"{storage.location} is not a corpusmill root, and not empty (found: "
            f"{', '.join(names[:5])}). Choose a new or empty folder."
        )
