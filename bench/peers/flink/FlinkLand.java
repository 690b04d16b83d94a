import java.io.IOException;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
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
  private static final AtomicBoolean started = new AtomicBoolean();

  public static void main(String[] arguments) throws Exception {
    for (int i = 0; i < arguments.length; i += 3) {
      started.set(false);
      land(arguments[i], new Path(arguments[i + 2]));
      System.out.println("finished");
    }
    System.exit(0);
  }

  private static void land(String topic, Path directory) throws Exception {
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
    var sink =
        FileSink.forBulkFormat(directory, LineWriter::new)
            .withBucketAssigner(new BasePathBucketAssigner<>())
            .withRollingPolicy(new RollBySize())
            .withOutputFileConfig(new OutputFileConfig("part", LineWriter.extension()))
            .build();
    var settings =
        Map.of(
            "pipeline.object-reuse", "true",
            "execution.checkpointing.mode", "EXACTLY_ONCE",
            // As seldom as Outfall commits. The end of the input triggers a checkpoint at once.
            "execution.checkpointing.interval", "5 min",
            "execution.checkpointing.dir", directory + "/.checkpoints",
            "restart-strategy.type", "none",
            "rest.bind-address", "127.0.0.1");
    var flink =
        StreamExecutionEnvironment.createLocalEnvironment(
            Integer.getInteger("parallelism"), Configuration.fromMap(settings));
    flink.fromSource(source, WatermarkStrategy.noWatermarks(), topic).sinkTo(sink);
    flink.execute();
  }

  private static final class RawValues implements KafkaRecordDeserializationSchema<byte[]> {
    @Override
    public void deserialize(ConsumerRecord<byte[], byte[]> record, Collector<byte[]> out) {
      if (!started.get() && !started.getAndSet(true)) {
        System.out.println("started");
      }
      out.collect(record.value());
    }

    @Override
    public TypeInformation<byte[]> getProducedType() {
      return PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;
    }
  }

  private static final class RollBySize extends CheckpointRollingPolicy<byte[], String> {
    @Override
    public boolean shouldRollOnEvent(PartFileInfo<String> file, byte[] line) throws IOException {
      return file.getSize() >= FILE_BYTES;
    }

    @Override
    public boolean shouldRollOnProcessingTime(PartFileInfo<String> file, long now) {
      return false;
    }
  }
}
