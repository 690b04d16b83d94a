import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.client.HdfsDataOutputStream;
import org.apache.hadoop.hdfs.client.HdfsDataOutputStream.SyncFlag;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;

/**
 * The hand-written lander: each thread polls its share of the partitions into a file of its own,
 * and commits its offsets when it closes one. At least once. See bench/jobs/land_kafka.py for the
 * arguments.
 */
public final class LoopLand implements Callable<Void> {
  private static final int THREADS = Integer.getInteger("parallelism");
  private static final long FILE_BYTES = Long.getLong("file.bytes");
  private static final int SYNC_RECORDS = Integer.getInteger("sync.records", 0);
  private static final boolean HSYNC = "hsync".equals(System.getProperty("sync.mode"));

  private final String topic;
  private final Path directory;
  private final int thread;
  private final AtomicBoolean started;
  // Hadoop's stream takes a lock for each write, so lines reach it in bulk.
  private final ByteBuffer lines = ByteBuffer.allocate(128 << 10);
  private HdfsDataOutputStream file;
  private int files;
  private int unsynced;

  private LoopLand(String topic, Path directory, int thread, AtomicBoolean started) {
    this.topic = topic;
    this.directory = directory;
    this.thread = thread;
    this.started = started;
  }

  public static void main(String[] arguments) throws Exception {
    for (int i = 0; i < arguments.length; i += 3) {
      var started = new AtomicBoolean();
      var loops = new ArrayList<LoopLand>();
      for (int thread = 0; thread < THREADS; thread++) {
        loops.add(new LoopLand(arguments[i], new Path(arguments[i + 2]), thread, started));
      }
      var pool = Executors.newFixedThreadPool(THREADS);
      var outcomes = pool.invokeAll(loops);
      pool.shutdown();
      for (var outcome : outcomes) {
        outcome.get();
      }
      System.out.println("finished");
    }
  }

  @Override
  public Void call() throws IOException {
    var settings = new Properties();
    settings.load(LoopLand.class.getResourceAsStream("/consumer.properties"));
    settings.put("bootstrap.servers", System.getProperty("brokers"));
    settings.put("group.id", directory.toString());
    FileSystem hdfs = directory.getFileSystem(new Configuration());
    var uncopied = new ByteBufferDeserializer();
    try (var consumer = new KafkaConsumer<>(settings, uncopied, uncopied)) {
      List<TopicPartition> share =
          consumer.partitionsFor(topic).stream()
              .filter(info -> info.partition() % THREADS == thread)
              .map(info -> new TopicPartition(topic, info.partition()))
              .toList();
      consumer.assign(share);
      Map<TopicPartition, Long> ends = consumer.endOffsets(share);
      boolean drained = false;
      while (!drained) {
        var records = consumer.poll(Duration.ofMillis(100));
        if (records.isEmpty()) {
          continue;
        }
        if (!started.getAndSet(true)) {
          System.out.println("started");
        }
        if (file == null) {
          var name = new Path(directory, "part-" + thread + "-" + files++);
          file = (HdfsDataOutputStream) hdfs.create(name);
        }
        for (TopicPartition partition : records.partitions()) {
          for (var record : records.records(partition)) {
            write(record.value());
          }
        }
        drained = share.stream().allMatch(p -> consumer.position(p) >= ends.get(p));
        if (drained || file.getPos() >= FILE_BYTES) {
          flushLines();
          file.close();
          file = null;
          consumer.commitAsync();
        }
      }
    }
    return null;
  }

  private void write(ByteBuffer value) throws IOException {
    if (lines.remaining() <= value.remaining()) {
      flushLines();
    }
    lines.put(value).put((byte) '\n');
    if (++unsynced == SYNC_RECORDS) {
      unsynced = 0;
      flushLines();
      if (HSYNC) {
        file.hsync(EnumSet.of(SyncFlag.UPDATE_LENGTH));
      } else {
        file.hflush();
      }
    }
  }

  private void flushLines() throws IOException {
    file.write(lines.array(), 0, lines.position());
    lines.clear();
  }
}
