import org.apache.spark.SparkConf
import org.apache.spark.graphx.{Edge, Graph, GraphXUtils}
import org.apache.spark.scheduler.{SparkListener, SparkListenerStageCompleted}
import org.apache.spark.sql.SparkSession

/** GraphX's own PageRank on distinct links without self-links. It prints the seconds and the
  * shuffled bytes of each run.
  *
  * Arguments: iterations, partitions, the output folder, and an edge file for each run.
  */
object GraphxRanks {
  @volatile private var shuffledBytes = 0L

  def main(args: Array[String]): Unit = {
    val conf = new SparkConf()
    GraphXUtils.registerKryoClasses(conf)
    val spark = SparkSession.builder().config(conf).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    spark.sparkContext.addSparkListener(new SparkListener {
      override def onStageCompleted(done: SparkListenerStageCompleted): Unit =
        shuffledBytes += done.stageInfo.taskMetrics.shuffleWriteMetrics.bytesWritten
    })
    for (file <- args.drop(3)) {
      val (started, before) = (System.nanoTime(), shuffledBytes)
      rank(spark, file, args(0).toInt, args(1).toInt, args(2))
      val seconds = (System.nanoTime() - started) / 1e9
      println(s"seconds $seconds ${shuffledBytes - before}")
      spark.sparkContext.getPersistentRDDs.values.foreach(_.unpersist(true))
    }
    spark.stop()
  }

  def rank(spark: SparkSession, file: String, steps: Int, partitions: Int, out: String): Unit = {
    import spark.implicits._
    // One shuffle both drops repeats and partitions by source, as EdgePartition1D does.
    val edges = spark.read
      .schema("source long, target long")
      .option("sep", "\t")
      .csv(file)
      .where($"source" =!= $"target")
      .repartition(partitions, $"source")
      .distinct()
      .queryExecution
      .toRdd
      .map(row => Edge(row.getLong(0), row.getLong(1), 1))
    val ranks = Graph.fromEdges(edges, 1).staticPageRank(steps, 0.15).vertices
    ranks.toDF("id", "rank").write.mode("overwrite").parquet(out)
  }
}
