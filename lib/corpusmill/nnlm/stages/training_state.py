"""All that training carries from one round to the next, and its checkpoints."""

from dataclasses import asdict, dataclass, field

from corpusmill.nnlm.architecture import Architecture
from corpusmill.nnlm.tables import NNLM_WEIGHTS
from corpusmill.nnlm.weights import Weights, read_weights, write_weights
from corpusmill.pipeline.checkpoints import Checkpoint
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile


@dataclass
class History:
    """How training has gone so far. Each list has a value for each round."""

    untrained_perplexity: float = 0.0
    perplexities: list[float] = field(default_factory=list)
    tokens_per_second: list[float] = field(default_factory=list)
    steps: int = 0
    device: str = "cpu"


@dataclass
class TrainingState:
    weights: Weights
    first_moments: Weights
    second_moments: Weights
    best: Weights
    """The averaged weights of the round with the lowest perplexity."""
    history: History

    def write(self, folder: Storage) -> Json:
        sets = self.weights, self.first_moments, self.second_moments, self.best
        files = [[file.as_json() for file in write_weights(folder, each)] for each in sets]
        return {"files": files, "history": asdict(self.history)}

    @classmethod
    def read(cls, saved: Checkpoint, architecture: Architecture) -> "TrainingState":
        def read_set(files: list[Json]) -> Weights:
            stored = StoredTable(saved.storage, NNLM_WEIGHTS, tuple(map(DataFile.from_json, files)))
            return read_weights(stored, architecture)

        weights, first, second, best = map(read_set, saved.state["files"])
        return cls(weights, first, second, best, History(**saved.state["history"]))
