import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Properties;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;
import org.apache.storm.hdfs.bolt.HdfsBolt;
import org.apache.storm.hdfs.bolt.format.DefaultFileNameFormat;
import org.apache.storm.hdfs.bolt.rotation.FileSizeRotationPolicy;
import org.apache.storm.hdfs.bolt.sync.CountSyncPolicy;
import org.apache.storm.kafka.spout.KafkaSpout;
import org.apache.storm.kafka.spout.KafkaSpoutConfig;
import org.apache.storm.task.OutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;

/**
 * Storm's KafkaSpout and HdfsBolt, at least once. See bench/jobs/land_kafka.py for the arguments.
 */
public final class StormLand {
  private static final int MAX_PENDING = 20_000;
  // Tuples are acked when they are synced, so syncs must come well before a spout has to wait.
  private static final int SYNC_RECORDS = MAX_PENDING / 4;
  private static final Queue<HdfsBolt> bolts = new ConcurrentLinkedQueue<>();

  public static void main(String[] arguments) throws Exception {
    try (var storm = new LocalStorm(MAX_PENDING)) {
      for (int i = 0; i < arguments.length; i += 3) {
        bolts.clear();
        String directory = arguments[i + 2];
        var topology = new TopologyBuilder();
        topology.setSpout("kafka", spout(arguments[i], directory), LocalStorm.TASKS);
        topology
            .setBolt("hdfs", bolt(URI.create(directory)), LocalStorm.TASKS)
            .shuffleGrouping("kafka");
        // Closing the files here spares Storm the wait for a tick and for the worker's shutdown.
        storm.run(
            topology, Long.parseLong(arguments[i + 1]), () -> bolts.forEach(HdfsBolt::cleanup));
      }
    } catch (Exception error) {
      error.printStackTrace();
      System.exit(1);
    }
    System.exit(0); // Storm leaves threads behind.
  }

  private static KafkaSpout<ByteBuffer, ByteBuffer> spout(String topic, String group)
      throws IOException {
    var consumer = new Properties();
    consumer.load(StormLand.class.getResourceAsStream("/consumer.properties"));
    consumer.remove("enable.auto.commit"); // The spout insists on turning it off itself.
    return new KafkaSpout<>(
        new KafkaSpoutConfig.Builder<ByteBuffer, ByteBuffer>(System.getProperty("brokers"), topic)
            .setProp(consumer)
            .setProp("group.id", group)
            .setProp("key.deserializer", ByteBufferDeserializer.class)
            .setProp("value.deserializer", ByteBufferDeserializer.class)
            .setProcessingGuarantee(KafkaSpoutConfig.ProcessingGuarantee.AT_LEAST_ONCE)
            // Acked ids stay on the heap until their offsets are committed.
            .setOffsetCommitPeriodMs(250)
            .setPollTimeoutMs(10)
            .setRecordTranslator(
                record -> {
                  LocalStorm.noteRecord();
                  return new Values(record.value());
                },
                new Fields("value"))
            .build());
  }

  private static HdfsBolt bolt(URI directory) {
    float megabytes = Long.getLong("file.bytes") >> 20;
    return new ListedBolt()
        .withFsUrl("hdfs://" + directory.getAuthority())
        .withFileNameFormat(new DefaultFileNameFormat().withPath(directory.getPath()))
        .withRecordFormat(StormLand::line)
        .withSyncPolicy(new CountSyncPolicy(SYNC_RECORDS))
        .withTickTupleIntervalSeconds(1)
        .withRotationPolicy(new FileSizeRotationPolicy(megabytes, FileSizeRotationPolicy.Units.MB));
  }

  /** Runs under the bolt's lock, so `cleanup` waits until the line is written. */
  private static byte[] line(Tuple tuple) {
    var value = (ByteBuffer) tuple.getValue(0);
    var line = new byte[value.remaining() + 1];
    value.get(value.position(), line, 0, value.remaining());
    line[line.length - 1] = '\n';
    LocalStorm.noteDone();
    return line;
  }

  private static final class ListedBolt extends HdfsBolt {
    @Override
    public void doPrepare(
        Map<String, Object> settings, TopologyContext context, OutputCollector collector)
        throws IOException {
      super.doPrepare(settings, context, collector);
      bolts.add(this);
    }
  }
}
