import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Makes a topic anew and fills it. Prints its records and its bytes, counting a line break for each
 * record, and then a line with the name, records and bytes of each directory the generator names.
 *
 * <p>Arguments: BROKERS TOPIC BYTES RECORD_BYTES COMPRESSION GENERATOR. Lines are joined or cut to
 * RECORD_BYTES, unless that is 0.
 */
public final class Preload {
  private static final long SEED = 1;
  private static final int PARTITIONS = 8;
  private static final long FIRST_MILLIS = Instant.parse("2025-03-01T00:00:00Z").toEpochMilli();
  private static final long SPAN_MILLIS = Duration.ofHours(6).toMillis();

  public static void main(String[] arguments) throws Exception {
    String brokers = arguments[0];
    String topic = arguments[1];
    long wanted = Long.parseLong(arguments[2]);
    int recordBytes = Integer.parseInt(arguments[3]);
    recreate(brokers, topic);

    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers", brokers,
            "compression.type", arguments[4],
            "batch.size", 128 << 10,
            // Only full batches, so that their size does not depend on this machine's speed.
            "linger.ms", 10_000,
            "max.in.flight.requests.per.connection", 1,
            "max.request.size", 4 << 20,
            "send.buffer.bytes", -1);
    var failure = new AtomicReference<Exception>();
    Callback noteFailure = (stored, error) -> failure.compareAndSet(null, error);
    var constructor = Class.forName(arguments[5]).getDeclaredConstructor(long.class);
    var lines = (Generator) constructor.newInstance(SEED);
    var directories = new TreeMap<String, long[]>();
    var text = new StringBuilder();
    long records = 0;
    long bytes = 0;
    var raw = new ByteArraySerializer();
    try (var producer = new KafkaProducer<>(settings, raw, raw)) {
      while (bytes < wanted && failure.get() == null) {
        long millis = FIRST_MILLIS + (long) ((double) bytes / wanted * SPAN_MILLIS);
        text.setLength(0);
        do {
          lines.append(text, millis);
        } while (text.length() < recordBytes);
        byte[] value =
            text.substring(0, recordBytes == 0 ? text.length() : recordBytes)
                .getBytes(StandardCharsets.UTF_8);
        int partition = (int) (records++ % PARTITIONS);
        producer.send(new ProducerRecord<>(topic, partition, millis, null, value), noteFailure);
        bytes += value.length + 1;
        if (lines.directory() != null) {
          long[] tally = directories.computeIfAbsent(lines.directory(), unused -> new long[2]);
          tally[0]++;
          tally[1] += value.length + 1;
        }
      }
    }
    if (failure.get() != null) {
      throw failure.get();
    }
    System.out.println(records + " " + bytes);
    directories.forEach((name, sum) -> System.out.println(name + " " + sum[0] + " " + sum[1]));
  }

  private static void recreate(String brokers, String topic) throws Exception {
    try (var admin = Admin.create(Map.of("bootstrap.servers", brokers))) {
      if (admin.listTopics().names().get().contains(topic)) {
        admin.deleteTopics(List.of(topic)).all().get();
      }
      admin.createTopics(List.of(new NewTopic(topic, PARTITIONS, (short) 1))).all().get();
    }
  }
}
