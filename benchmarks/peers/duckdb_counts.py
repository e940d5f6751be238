"""`duckdb_counts.py INPUT_FOLDER OUTPUT_FOLDER`: the counts of orders 1 to 3, as Parquet.

Only trigrams are counted from the text, padded with nulls, and lower orders are summed from them.
That is quicker than counting each order, as splitting at spaces is quicker than matching words.
"""

import os
import sys

import duckdb

COUNT = r"""
CREATE TABLE three AS
WITH sentences AS (
    SELECT unnest(regexp_split_to_array(lower(text), '[.!?]+\s+|\n\n')) AS sentence
    FROM read_ndjson($files, columns = {text: 'VARCHAR'})
), split AS (
    SELECT list_filter(
        string_split(regexp_replace(sentence, '[^\pL\pN ]+', ' ', 'g'), ' '), lambda w: w <> ''
    ) AS words
    FROM sentences
), marked AS (
    SELECT ['<s>'] || words || ['</s>'] AS words FROM split WHERE len(words) > 0
)
SELECT *, count(*) AS count
FROM (SELECT unnest(words) AS w1, unnest(words[2:]) AS w2, unnest(words[3:]) AS w3 FROM marked)
GROUP BY ALL
"""

source, out = sys.argv[1:]
os.mkdir(out)
db = duckdb.connect(config={"preserve_insertion_order": False, "temp_directory": f"{out}/spill"})
db.execute(COUNT, {"files": f"{source}/*"})
db.sql("FROM three WHERE w3 IS NOT NULL").write_parquet(f"{out}/ngrams_3")
db.execute("CREATE TABLE two AS SELECT w1, w2, sum(count)::BIGINT AS count FROM three GROUP BY ALL")
db.sql("FROM two WHERE w2 IS NOT NULL").write_parquet(f"{out}/ngrams_2")
db.sql("SELECT w1, sum(count)::BIGINT AS count FROM two GROUP BY ALL").write_parquet(
    f"{out}/ngrams_1"
)
