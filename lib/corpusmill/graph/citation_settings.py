"""Co-citation, coupling and impact factors."""

from dataclasses import dataclass

from corpusmill.setting import setting


@dataclass(frozen=True)
class CitationSettings:
    top: int = setting(10, "How many related nodes the `citations` stage keeps for each.", ge=1)
    max_degree: int = setting(
        1000,
        "A node that cites more makes no co-citations, and one that more cite no couplings.",
        ge=2,
        le=10_000,
    )
    venue_field: str = setting("venue", "For impact factors. Name it in `input.columns` too.")
    year_field: str = setting("year", "Likewise. A document without one has the year of its date.")
