"""From the list in `hosts.seeds` to the teleport distribution of the hosts, or of the domains."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, contiguous, to_numpy
from corpusmill.engine.scratch import ScratchRows, save
from corpusmill.errors import InputError
from corpusmill.graph.host_names import domain_of
from corpusmill.graph.levels import DOMAIN, Level
from corpusmill.graph.matrix import LinkMatrix
from corpusmill.graph.seed_list import SeedList, read_seed_list
from corpusmill.graph.settings import HostSettings
from corpusmill.graph.teleport import IDS_AT_ONCE, Teleport, TeleportBlock
from corpusmill.ingest.files.listing import one_file
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.store.settings import StorageSettings

_SHOWN = 5


def seeds_of(settings: Settings) -> SeedList | None:
    location = settings[HostSettings].seeds
    if not location:
        return None
    try:
        return read_seed_list(one_file(location, settings[StorageSettings].endpoint))
    except InputError as error:
        raise InputError(f"hosts.seeds: {error}") from None


def teleport_to_seeds(
    context: StageContext, matrix: LinkMatrix, seeds: SeedList
) -> tuple[Teleport, list[str]]:
    """Return the teleport and warnings. The driver holds the list; only tasks read the nodes."""
    level = matrix.level
    weights = _weights_by_node(seeds, level)
    ids = pa.array(list(weights), pa.string())
    sought = save(context.scratch, [pa.table({"id": ids, "weight": list(weights.values())})])
    assert sought is not None
    blocks = context.executor.map(partial(_find, matrix, sought), matrix.blocks)
    found = set(ids.take(np.concatenate([places for _, places in blocks])).to_pylist())
    unknown = [
        host
        for host in seeds.weights
        if found.isdisjoint(_node_of(name, level) for name in (host, _www_variant(host)))
    ]
    examples = ", ".join(unknown[:_SHOWN])
    if not found:
        raise InputError(
            f"hosts.seeds: no seed in {seeds.location}, such as {examples}, is a {level.name} of "
            "the graph. List hosts that the corpus has or links to, or reset hosts.seeds=default."
        )
    teleport = Teleport([block for block, _ in blocks], is_start=True)
    if not teleport.total_weight:
        raise InputError(
            f"hosts.seeds: every seed in {seeds.location} that is a {level.name} of the graph "
            "weighs 0. Give one a greater weight."
        )
    warnings = []
    if unknown:
        warnings.append(
            f"hosts.seeds: {len(unknown):,} of {len(seeds.weights):,} seeds in {seeds.location} "
            f"match no {level.name} and are left out, such as {examples}."
        )
    if seeds.unused_columns and level != DOMAIN:
        warnings.append(
            f"hosts.seeds: all seeds weigh 1, since no column of {seeds.location} is named "
            f"weight. Not used: {', '.join(seeds.unused_columns)}."
        )
    return teleport, warnings


def _weights_by_node(seeds: SeedList, level: Level) -> dict[str, float]:
    """A seed also names its `www.` variant, unless that has a line of its own."""
    hosts = {_www_variant(host): weight for host, weight in seeds.weights.items()} | seeds.weights
    weights: dict[str, float] = {}
    for host, weight in hosts.items():
        node = _node_of(host, level)
        weights[node] = max(weight, weights.get(node, 0))
    return weights


def _www_variant(host: str) -> str:
    """The name with `www.` if it has none, and else without. People mean a site by either."""
    return host.removeprefix("www.") if host.startswith("www.") else f"www.{host}"


def _node_of(host: str, level: Level) -> str:
    return domain_of(host) if level == DOMAIN else host


def _find(matrix: LinkMatrix, sought: ScratchRows, block: int) -> tuple[TeleportBlock, Array]:
    """Return the block's share of the teleport, and which of the sought rows are its nodes."""
    rows = pa.concat_tables(sought.batches())
    places = np.concatenate(
        [
            to_numpy(pc.index_in(ids, contiguous(rows["id"])).fill_null(-1))
            for _, ids in matrix.id_batches(block, IDS_AT_ONCE)
        ]
    )
    offsets = np.flatnonzero(places >= 0)
    weights = to_numpy(rows["weight"])[places[offsets]]
    return TeleportBlock.of(sought.scratch, offsets, weights), places[offsets]
