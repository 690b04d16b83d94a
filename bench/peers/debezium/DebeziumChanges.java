import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.RecordChangeEvent;
import io.debezium.engine.format.ChangeEventFormat;
import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.net.URI;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * Writes a database's changes to a file in Maxwell's JSON, straight from Connect's records.
 *
 * <p>Arguments: the server's URL, the snapshot mode, and for each run a database, a number of
 * records and a directory. A run of no records only stores its position there. The clock starts
 * with the first record, so the engine's start is not timed.
 */
public final class DebeziumChanges
    implements DebeziumEngine.ChangeConsumer<RecordChangeEvent<SourceRecord>> {
  private static final Map<String, String> TYPES =
      Map.of("r", "bootstrap-insert", "c", "insert", "u", "update", "d", "delete");
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSS");

  private final long wanted;
  private final FileOutputStream file;
  private final JsonGenerator json;
  private final CompletableFuture<Void> done = new CompletableFuture<>();
  private long written;

  private DebeziumChanges(long wanted, String directory) throws IOException {
    this.wanted = wanted;
    file = new FileOutputStream(directory + "/changes.jsonl");
    json = new JsonFactory().createGenerator(new BufferedOutputStream(file, 1 << 18));
    json.setRootValueSeparator(null);
  }

  public static void main(String[] args) throws Exception {
    for (int i = 2; i < args.length; i += 3) {
      long records = Long.parseLong(args[i + 1]);
      Properties settings = settings(URI.create(args[0]), args[1], args[i], args[i + 2]);
      if (records == 0) {
        settings.put("heartbeat.interval.ms", "100");
      }
      DebeziumChanges run = new DebeziumChanges(records, args[i + 2]);
      try (DebeziumEngine<?> engine =
          DebeziumEngine.create(ChangeEventFormat.of(Connect.class))
              .using(settings)
              .using((ok, why, cause) -> run.done.completeExceptionally(new Error(why, cause)))
              .notifying(run)
              .build()) {
        new Thread(engine).start();
        run.done.get();
      }
    }
    System.exit(0);
  }

  private static Properties settings(URI url, String snapshot, String database, String directory) {
    Properties settings = new Properties();
    settings.put("name", database);
    settings.put("topic.prefix", database);
    settings.put("connector.class", "io.debezium.connector.mariadb.MariaDbConnector");
    settings.put("database.hostname", url.getHost());
    settings.put("database.port", String.valueOf(url.getPort()));
    settings.put("database.user", url.getUserInfo().split(":")[0]);
    settings.put("database.password", url.getUserInfo().split(":")[1]);
    settings.put("database.server.id", "4242");
    settings.put("database.include.list", database);
    settings.put("offset.storage.file.filename", directory + "/offsets");
    settings.put("schema.history.internal", "io.debezium.storage.file.history.FileSchemaHistory");
    settings.put("schema.history.internal.file.filename", directory + "/history");
    settings.put("snapshot.mode", snapshot);
    // For speed: large batches, no pause between them, and no records beside the changes.
    settings.put("max.batch.size", "4096");
    settings.put("max.queue.size", "16384");
    settings.put("poll.interval.ms", "1");
    settings.put("snapshot.fetch.size", "8192");
    settings.put("include.schema.changes", "false");
    settings.put("tombstones.on.delete", "false");
    settings.put("extended.headers.enabled", "false");
    return settings;
  }

  @Override
  public void handleBatch(
      List<RecordChangeEvent<SourceRecord>> batch,
      DebeziumEngine.RecordCommitter<RecordChangeEvent<SourceRecord>> committer)
      throws InterruptedException {
    if (batch.isEmpty() || done.isDone()) {
      return;
    }
    try {
      for (RecordChangeEvent<SourceRecord> event : batch) {
        Struct change = (Struct) event.record().value();
        if (change.schema().field("op") != null) {
          write(change);
        }
      }
      RecordChangeEvent<SourceRecord> last = batch.get(batch.size() - 1);
      committer.markProcessed(last);
      committer.markBatchFinished();
      boolean streams = !last.record().sourceOffset().containsKey("snapshot");
      if (wanted == 0 ? streams : written >= wanted) {
        json.flush();
        file.getFD().sync();
        System.out.println("finished");
        done.complete(null);
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private void write(Struct change) throws IOException {
    if (written++ == 0) {
      System.out.println("started");
    }
    Struct source = change.getStruct("source");
    Struct before = change.getStruct("before");
    Struct after = change.getStruct("after");
    json.writeStartObject();
    json.writeStringField("database", source.getString("db"));
    json.writeStringField("table", source.getString("table"));
    json.writeStringField("type", TYPES.get(change.getString("op")));
    json.writeNumberField("ts", source.getInt64("ts_ms") / 1000);
    json.writeStringField("position", source.getString("file") + ":" + written);
    writeRow("data", after == null ? before : after, null);
    if (before != null && after != null) {
      writeRow("old", before, after);
    }
    json.writeEndObject();
    json.writeRaw('\n');
  }

  private void writeRow(String name, Struct row, Struct unlessAsIn) throws IOException {
    json.writeObjectFieldStart(name);
    for (Field field : row.schema().fields()) {
      Object value = row.get(field);
      if (unlessAsIn != null && Objects.equals(value, unlessAsIn.get(field))) {
        continue;
      }
      json.writeFieldName(field.name());
      if (value instanceof String text) {
        json.writeString(text);
      } else if (value instanceof BigDecimal decimal) {
        json.writeNumber(decimal);
      } else if ("io.debezium.time.Timestamp".equals(field.schema().name())) {
        long millis = (Long) value;
        int nanos = (int) (millis % 1000) * 1_000_000;
        json.writeString(
            TIME.format(LocalDateTime.ofEpochSecond(millis / 1000, nanos, ZoneOffset.UTC)));
      } else {
        json.writeNumber(((Number) value).longValue());
      }
    }
    json.writeEndObject();
  }
}
