import java.io.IOException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.formats.avro.AvroWriterFactory;
import org.apache.flink.formats.parquet.row.ParquetRowDataBuilder;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.sink.filesystem.BucketAssigner;
import org.apache.flink.streaming.api.functions.sink.filesystem.OutputFileConfig;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.SimpleVersionedStringSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.hadoop.conf.Configuration;

/**
 * FlinkLand with a JSON reader chained in between: events land in the hour of their `time`. The
 * system properties `format`, `codec` and `schema`, a struct as Outfall writes types, say how.
 */
public final class FlinkTable {
  private static final String FORMAT = System.getProperty("format");
  private static final String CODEC = System.getProperty("codec");
  private static final RowType TYPE = rowType(System.getProperty("schema"));
  private static final int TIME = TYPE.getFieldIndex("time");

  /** Passes from operator to operator by reference, and is never serialized. */
  public static final class Event {
    byte[] json;
    RowData row;

    long millis() {
      return row.getTimestamp(TIME, 6).getMillisecond();
    }
  }

  public static void main(String[] arguments) throws Exception {
    FlinkLand.landEach(arguments, FlinkTable::byHour);
  }

  private static RowType rowType(String struct) {
    String sql =
        struct
            .replaceAll("(\\w+):", "`$1` ")
            .replace("struct<", "ROW<")
            .replace("list<", "ARRAY<")
            .replace(" long", " BIGINT")
            .replace(" timestamp", " TIMESTAMP_LTZ(6)");
    return (RowType) LogicalTypeParser.parse(sql, FlinkTable.class.getClassLoader());
  }

  private static void byHour(DataStream<byte[]> events, Path directory) {
    var sink =
        FileSink.forBulkFormat(directory, writers())
            .withBucketAssigner(new ByHour())
            .withRollingPolicy(new FlinkLand.RollBySize<>())
            .withOutputFileConfig(new OutputFileConfig("part", "." + FORMAT))
            .build();
    events.map(new Parse()).sinkTo(sink);
  }

  private static BulkWriter.Factory<Event> writers() {
    return switch (FORMAT) {
      case "parquet" -> ofRows(parquet());
      case "avro" -> ofRows(new AvroWriterFactory<>(file -> AvroRowWriter.open(TYPE, CODEC, file)));
      case "sequence" -> file -> new SequenceWriter(CODEC, file);
      default -> throw new IllegalArgumentException(FORMAT);
    };
  }

  private static BulkWriter.Factory<RowData> parquet() {
    var settings = new Configuration(false);
    settings.set("parquet.compression", CODEC);
    // Flink's default, INT96, is larger and slower.
    settings.set("parquet.write.int64.timestamp", "true");
    settings.set("parquet.timestamp.time.unit", "micros");
    return ParquetRowDataBuilder.createWriterFactory(TYPE, settings, true);
  }

  private static BulkWriter.Factory<Event> ofRows(BulkWriter.Factory<RowData> format) {
    return file -> new RowWriter(format.create(file));
  }

  private record RowWriter(BulkWriter<RowData> out) implements BulkWriter<Event> {
    @Override
    public void addElement(Event event) throws IOException {
      out.addElement(event.row);
    }

    @Override
    public void flush() throws IOException {
      out.flush();
    }

    @Override
    public void finish() throws IOException {
      out.finish();
    }
  }

  private static final class Parse extends RichMapFunction<byte[], Event> {
    private transient JsonRows rows;
    private transient Event reused;

    @Override
    public void open(OpenContext context) {
      rows = new JsonRows(TYPE);
      reused = new Event();
    }

    @Override
    public Event map(byte[] json) {
      reused.json = json;
      reused.row = rows.read(json);
      return reused;
    }
  }

  /** Formats each hour's name once. */
  private static final class ByHour implements BucketAssigner<Event, String> {
    private static final DateTimeFormatter NAME =
        DateTimeFormatter.ofPattern("'dt='yyyy-MM-dd'/ht='HH").withZone(ZoneOffset.UTC);

    private final Map<Long, String> names = new HashMap<>();

    @Override
    public String getBucketId(Event event, Context context) {
      long hour = event.millis() / 3_600_000;
      return names.computeIfAbsent(hour, h -> NAME.format(Instant.ofEpochSecond(h * 3600)));
    }

    @Override
    public SimpleVersionedSerializer<String> getSerializer() {
      return SimpleVersionedStringSerializer.INSTANCE;
    }
  }
}
