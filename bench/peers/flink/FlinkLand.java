import java.io.IOException;
import java.util.Properties;
import java.util.function.BiConsumer;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.sink.filesystem.OutputFileConfig;
import org.apache.flink.streaming.api.functions.sink.filesystem.PartFileInfo;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.BasePathBucketAssigner;
import org.apache.flink.streaming.api.functions.sink.filesystem.rollingpolicies.CheckpointRollingPolicy;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * KafkaSource chained to FileSink, exactly once, in a cluster inside this process. See
 * bench/jobs/land_kafka.py for the arguments.
 */
public final class FlinkLand {
  private static final long FILE_BYTES = Long.getLong("file.bytes");

  public static void main(String[] arguments) throws Exception {
    landEach(arguments, FlinkLand::asLines);
  }

  /** `job` leads a topic's values into a directory. */
  static void landEach(String[] arguments, BiConsumer<DataStream<byte[]>, Path> job)
      throws Exception {
    for (int i = 0; i < arguments.length; i += 3) {
      land(arguments[i], new Path(arguments[i + 2]), job);
      System.out.println("finished");
    }
    System.exit(0);
  }

  private static void land(String topic, Path directory, BiConsumer<DataStream<byte[]>, Path> job)
      throws Exception {
    var consumer = new Properties();
    consumer.load(FlinkLand.class.getResourceAsStream("/consumer.properties"));
    var source =
        KafkaSource.<byte[]>builder()
            .setProperties(consumer)
            .setProperty("register.consumer.metrics", "false")
            .setBootstrapServers(System.getProperty("brokers"))
            .setGroupId(directory.toString())
            .setTopics(topic)
            .setStartingOffsets(OffsetsInitializer.earliest())
            .setBounded(OffsetsInitializer.latest())
            .setDeserializer(new RawValues())
            .build();
    // As seldom as Outfall commits.
    var flink = LocalFlink.environment("5 min", directory + "/.checkpoints");
    job.accept(flink.fromSource(source, WatermarkStrategy.noWatermarks(), topic), directory);
    flink.execute();
  }

  private static void asLines(DataStream<byte[]> values, Path directory) {
    var sink =
        FileSink.forBulkFormat(directory, LineWriter::new)
            .withBucketAssigner(new BasePathBucketAssigner<>())
            .withRollingPolicy(new RollBySize<>())
            .withOutputFileConfig(new OutputFileConfig("part", LineWriter.extension()))
            .build();
    values.sinkTo(sink);
  }

  private static final class RawValues implements KafkaRecordDeserializationSchema<byte[]> {
    @Override
    public void deserialize(ConsumerRecord<byte[], byte[]> record, Collector<byte[]> out) {
      LocalFlink.noteRecord();
      out.collect(record.value());
    }

    @Override
    public TypeInformation<byte[]> getProducedType() {
      return PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;
    }
  }

  static final class RollBySize<T> extends CheckpointRollingPolicy<T, String> {
    @Override
    public boolean shouldRollOnEvent(PartFileInfo<String> file, T record) throws IOException {
      return file.getSize() >= FILE_BYTES;
    }

    @Override
    public boolean shouldRollOnProcessingTime(PartFileInfo<String> file, long now) {
      return false;
    }
  }
}
