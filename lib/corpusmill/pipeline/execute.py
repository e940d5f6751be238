"""What the stages of one run share, and running one of them."""

from dataclasses import dataclass

from corpusmill.config import Settings
from corpusmill.pipeline import teleport_query
from corpusmill.pipeline.dag import parents
from corpusmill.pipeline.recipes import input_files
from corpusmill.sources.ledger import Change
from corpusmill.spark.cluster import Cluster
from corpusmill.spark.context import Earlier, StageContext
from corpusmill.stages.stage import Stage
from corpusmill.store.manifest import Manifest, Output
from corpusmill.store.reader import Tables
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage


@dataclass(frozen=True)
class Execution:
    cluster: Cluster
    storage: Storage
    scratch: Storage
    settings: Settings
    change: Change

    def run(
        self, stage: Stage, method: Json, built: dict[str, Manifest], earlier: Earlier | None = None
    ) -> Output:
        files = tuple(file for files in input_files(stage, built).values() for file in files)
        if query := teleport_query.of(stage, self.settings):
            method = method | teleport_query.answer(self.cluster, self.storage, built, query)
        context = StageContext(
            stage=stage.name,
            cluster=self.cluster,
            storage=self.storage,
            scratch=self.scratch,
            inputs=Tables(self.storage, files),
            stats={name: built[name].output.stats for name in parents(stage.name)},
            method=method,
            change=self.change,
            earlier=earlier,
        )
        return stage.run(context, self.settings)
