"""The benchmark graph: R-MAT, with scattered decimal ids."""

import numpy as np
import pyarrow as pa
import pyarrow.csv

A, B, C = 0.57, 0.19, 0.19


def write_rmat(path, node_bits, edges, seed=1):
    random = np.random.default_rng(seed)
    ids = random.choice(10**9, 1 << node_bits, replace=False)
    schema = pa.schema({"source": pa.int64(), "target": pa.int64()})
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t")
    with pyarrow.csv.CSVWriter(path, schema, write_options=options) as writer:
        for start in range(0, edges, 1 << 20):
            source, target = np.zeros((2, min(edges - start, 1 << 20)), np.int64)
            for _ in range(node_bits):
                draw = random.random(len(source), np.float32)
                source = source << 1 | (draw >= A + B)
                target = target << 1 | ((draw >= A) & (draw < A + B) | (draw >= A + B + C))
            writer.write_table(pa.table([ids[source], ids[target]], schema=schema))
