"""The round trip through an HDFS of Hadoop 2: ./dev test-hadoop2."""
