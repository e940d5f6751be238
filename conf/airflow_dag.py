"""A nightly refresh on a cluster, for Airflow 3. A retry goes on from the finished work."""

from datetime import datetime, timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

CHECKOUT, ROOT = "/opt/corpusmill", "s3://corpora/crawl"
SUBMIT = "spark-submit --properties-file conf/spark-yarn.properties"

with DAG(
    "corpusmill_refresh",
    schedule="0 3 * * *",
    start_date=datetime(2026, 1, 1),
    catchup=False,
    max_active_runs=1,
    default_args={"retries": 2, "retry_delay": timedelta(minutes=10), "cwd": CHECKOUT},
):
    (
        BashOperator(task_id="refresh", bash_command=f"{SUBMIT} jobs/refresh_corpus.py {ROOT}")
        >> BashOperator(task_id="verify", bash_command=f"corpusmill verify {ROOT}")
        >> BashOperator(task_id="gc", bash_command=f"corpusmill gc {ROOT} --keep 7")
    )
