components:
  - id: "pipes"
    className: "org.apache.storm.hdfs.bolt.format.DelimitedRecordFormat"
    configMethods:
      - {name: "withFieldDelimiter", args: ["|"]}
  - id: "commas"
    className: "org.apache.storm.hdfs.bolt.format.DelimitedRecordFormat"
  - id: "byOffset"
    className: "org.apache.storm.hdfs.bolt.format.DefaultSequenceFormat"
    constructorArgs: ["offset", "value"]
  - id: "byTime"
    className: "org.apache.storm.hdfs.bolt.rotation.TimedRotationPolicy"
    constructorArgs: [2, SECONDS]
  - id: "bySize"
    className: "org.apache.storm.hdfs.bolt.rotation.FileSizeRotationPolicy"
    constructorArgs: [5.0, MB]
  - id: "eachTuple"
    className: "org.apache.storm.hdfs.bolt.sync.CountSyncPolicy"
    constructorArgs: [1]
