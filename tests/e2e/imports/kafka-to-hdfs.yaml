# For Storm's Flux. The tests give its variables their values.
# Flux takes a variable to end at its line's last brace.
name: "kafka-to-hdfs"
config:
  topology.workers: 1
  topology.max.spout.pending: 1000
includes:
  - file: "${resources}/policies.yaml"

components:
  - id: "builder"
    className: "org.apache.storm.kafka.spout.KafkaSpoutConfig$Builder"
    constructorArgs:
      - "${brokers}"
      - [${topic}]
    properties:
      - {name: "offsetCommitPeriodMs", value: 200}
    configMethods:
      - name: "setProp"
        args:
          - group.id: ${group}
            key.deserializer: "org.apache.kafka.common.serialization.StringDeserializer"
            value.deserializer: "org.apache.kafka.common.serialization.StringDeserializer"
  - id: "spoutConfig"
    className: "org.apache.storm.kafka.spout.KafkaSpoutConfig"
    constructorArgs: [ref: "builder"]
  - id: "rawNames"
    className: "org.apache.storm.hdfs.bolt.format.DefaultFileNameFormat"
    configMethods:
      - name: "withPath"
        args: ["${dir}/writing"]
      - {name: "withPrefix", args: ["raw-"]}
      - {name: "withExtension", args: [".csv"]}
  - id: "wordNames"
    className: "org.apache.storm.hdfs.bolt.format.SimpleFileNameFormat"
    configMethods:
      - name: "withPath"
        args: ["${dir}/words"]
  - id: "sequenceNames"
    className: "org.apache.storm.hdfs.bolt.format.DefaultFileNameFormat"
    configMethods:
      - name: "withPath"
        args: ["${dir}/sequence"]
      - {name: "withExtension", args: [".seq"]}
  - id: "move"
    className: "org.apache.storm.hdfs.common.rotation.MoveFileAction"
    configMethods:
      - name: "toDestination"
        args: ["${dir}/done"]

spouts:
  - id: "kafka"
    className: "org.apache.storm.kafka.spout.KafkaSpout"
    constructorArgs: [ref: "spoutConfig"]

bolts:
  - id: "records"
    className: "org.apache.storm.hdfs.bolt.HdfsBolt"
    parallelism: 2
    configMethods:
      - name: "withFsUrl"
        args: ["${hdfs.url}"]
      - {name: "withFileNameFormat", args: [ref: "rawNames"]}
      - {name: "withRecordFormat", args: [ref: "pipes"]}
      - {name: "withRotationPolicy", args: [ref: "byTime"]}
      - {name: "withSyncPolicy", args: [ref: "eachTuple"]}
      - {name: "addRotationAction", args: [ref: "move"]}
  - id: "offsets"
    className: "org.apache.storm.hdfs.bolt.SequenceFileBolt"
    configMethods:
      - name: "withFsUrl"
        args: ["${hdfs.url}"]
      - {name: "withFileNameFormat", args: [ref: "sequenceNames"]}
      - {name: "withSequenceFormat", args: [ref: "byOffset"]}
      - {name: "withRotationPolicy", args: [ref: "bySize"]}
      - {name: "withSyncPolicy", args: [ref: "eachTuple"]}
  - id: "split"
    className: "org.apache.storm.flux.wrappers.bolts.FluxShellBolt"
    constructorArgs:
      - - "${python}"
        - "${resources}/split_value.py"
      - ["word", "length"]
    parallelism: 2
  - id: "words"
    className: "org.apache.storm.hdfs.bolt.HdfsBolt"
    configMethods:
      - name: "withFsUrl"
        args: ["${hdfs.url}"]
      - {name: "withFileNameFormat", args: [ref: "wordNames"]}
      - {name: "withRecordFormat", args: [ref: "commas"]}
      - {name: "withRotationPolicy", args: [ref: "bySize"]}
      - {name: "withSyncPolicy", args: [ref: "eachTuple"]}

streams:
  - {from: "kafka", to: "records", grouping: {type: FIELDS, args: ["partition"]}}
  - {from: "kafka", to: "offsets", grouping: {type: GLOBAL}}
  - {from: "kafka", to: "split", grouping: {type: SHUFFLE}}
  - {from: "split", to: "words", grouping: {type: LOCAL_OR_SHUFFLE}}
