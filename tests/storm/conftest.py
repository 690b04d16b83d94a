from e2e.conftest import (  # noqa: F401
    dead_address,
    hadoop,
    hdfs_lake,
    kafka,
    local_lake,
    outfall,
    postgres,
)
