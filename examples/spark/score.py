"""Scores a DataFrame on Apache Spark, in local mode, with the jar of the breast cancer example.

It needs pyspark and a JDK, and nothing of portgui. Make the jar first:

    portgui export resources/examples/cancer.joblib -t java --name cancer
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession, functions

LABEL = "diagnosis"


def build_function(jar: Path, folder: Path) -> Path:
    """Compiles Classify.java into a jar of its own."""
    class_path = os.pathsep.join([str(jar), str(Path(pyspark.__file__).parent / "jars" / "*")])
    source, result = Path(__file__).with_name("Classify.java"), folder / "classify.jar"
    subprocess.run(["javac", "-proc:none", "-cp", class_path, "-d", folder, source], check=True)
    subprocess.run(["jar", "-cf", result, "-C", folder, "Classify.class"], check=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jar", type=Path, help="cancer_port/java/cancer.jar")
    parser.add_argument("csv", type=Path, help="resources/examples/cancer.csv")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        jars = arguments.jar.resolve(), build_function(arguments.jar, Path(folder))
        settings = {
            "spark.jars": ",".join(jar.as_uri() for jar in jars),
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
        }
        with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as spark:
            spark.udf.registerJavaFunction("classify", "Classify")
            frame = spark.read.csv(str(arguments.csv), header=True, inferSchema=True)
            features = [frame[name].cast("double") for name in frame.columns if name != LABEL]
            label = functions.call_udf("classify", functions.struct(*features))
            scored = frame.repartition(4).withColumn("predicted", label)
            scored.groupBy(LABEL, "predicted").count().orderBy(LABEL, "predicted").show()


if __name__ == "__main__":
    main()
