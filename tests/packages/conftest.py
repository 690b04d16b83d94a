from e2e.conftest import ftp_folder, hadoop, hdfs_lake, kafka, outfall, topic  # noqa: F401
