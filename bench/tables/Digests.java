import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.util.ReflectionUtils;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * Prints digests of JSON events, or of a table made of them.
 *
 * <p>`topic BROKERS NAME RECORDS` prints DIRECTORY RECORDS SUM for each hour of the events' `time`.
 * `FORMAT URL` prints DIRECTORY RECORDS SUM BYTES CODEC for each file that Hive would see.
 */
public final class Digests {
  private static final Configuration HADOOP = new Configuration();
  private static final DateTimeFormatter HOUR =
      DateTimeFormatter.ofPattern("'./dt='yyyy-MM-dd'/ht='HH").withZone(ZoneOffset.UTC);

  public static void main(String[] arguments) throws IOException {
    if (arguments[0].equals("topic")) {
      printTopic(arguments[1], arguments[2], Long.parseLong(arguments[3]));
    } else {
      printTable(arguments[0], new Path(arguments[1]));
    }
  }

  private static void printTopic(String brokers, String topic, long records) throws IOException {
    Map<String, Object> settings = Map.of("bootstrap.servers", brokers, "max.poll.records", 10_000);
    var raw = new ByteArrayDeserializer();
    var hours = new HashMap<Instant, Digest>();
    var event = new Digest();
    try (var consumer = new KafkaConsumer<>(settings, raw, raw)) {
      var partitions =
          consumer.partitionsFor(topic).stream()
              .map(partition -> new TopicPartition(topic, partition.partition()))
              .toList();
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      while (records > 0) {
        for (var message : consumer.poll(Duration.ofSeconds(1))) {
          Instant time = JsonValues.read(message.value(), message.value().length, event);
          Instant hour = time.truncatedTo(ChronoUnit.HOURS);
          event.endRecord(hours.computeIfAbsent(hour, unused -> new Digest()));
          records--;
        }
      }
    }
    hours.forEach((hour, digest) -> System.out.println(line(HOUR.format(hour), digest)));
  }

  private static void printTable(String format, Path table) throws IOException {
    FileSystem store = table.getFileSystem(HADOOP);
    var files = new ArrayList<FileStatus>();
    addVisible(store, table, files);
    files.parallelStream()
        .map(file -> describe(format, store, table, file))
        .forEach(System.out::println);
  }

  private static void addVisible(FileSystem store, Path directory, List<FileStatus> files)
      throws IOException {
    for (FileStatus entry : store.listStatus(directory, p -> !p.getName().matches("[._].*"))) {
      if (entry.isFile()) {
        files.add(entry);
      } else {
        addVisible(store, entry.getPath(), files);
      }
    }
  }

  private static String describe(String format, FileSystem store, Path table, FileStatus file) {
    Path path = file.getPath();
    var digest = new Digest();
    try {
      String codec =
          switch (format) {
            case "parquet" -> ParquetValues.read(file, HADOOP, digest);
            case "avro" -> AvroValues.read(store.open(path), digest);
            case "sequence" -> readSequence(path, digest);
            default -> throw new IllegalArgumentException(format);
          };
      String directory = "./" + table.toUri().relativize(path.getParent().toUri());
      return line(directory, digest) + " " + file.getLen() + " " + codec.toLowerCase(Locale.ROOT);
    } catch (IOException error) {
      throw new UncheckedIOException(path.toString(), error);
    }
  }

  /** The values are JSON events. */
  private static String readSequence(Path path, Digest digest) throws IOException {
    try (var reader = new SequenceFile.Reader(HADOOP, SequenceFile.Reader.file(path))) {
      var key = (Writable) ReflectionUtils.newInstance(reader.getKeyClass(), HADOOP);
      for (var value = new Text(); reader.next(key, value); digest.endRecord()) {
        JsonValues.read(value.getBytes(), value.getLength(), digest);
      }
      return reader.isBlockCompressed()
          ? reader.getCompressionCodec().getClass().getSimpleName().replace("Codec", "")
          : "no-blocks";
    }
  }

  private static String line(String directory, Digest digest) {
    return directory + " " + digest.records + " " + digest.sum;
  }
}
