import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.functions.sink.filesystem.BucketAssigner;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.SimpleVersionedStringSerializer;
import org.apache.flink.util.Collector;

/**
 * FlinkLand with Jackson's streaming parser chained in between: events with a `status` below 400
 * land, as their original bytes, in the directory of their `country`.
 */
public final class FlinkJson {
  public static void main(String[] arguments) throws Exception {
    FlinkLand.landEach(arguments, FlinkJson::byCountry);
  }

  private static void byCountry(DataStream<byte[]> events, Path directory) {
    var sink =
        FileSink.<Tuple2<String, byte[]>>forBulkFormat(directory, EventWriter::new)
            .withBucketAssigner(new ByDirectory())
            .withRollingPolicy(new FlinkLand.RollBySize<>())
            .build();
    events.flatMap(new Successes()).sinkTo(sink);
  }

  /** Emits an event's directory and its bytes. */
  private static final class Successes implements FlatMapFunction<byte[], Tuple2<String, byte[]>> {
    private static final JsonFactory JSON = new JsonFactory();

    private final Tuple2<String, byte[]> reused = new Tuple2<>();

    @Override
    public void flatMap(byte[] event, Collector<Tuple2<String, byte[]>> out) throws IOException {
      int status = Integer.MAX_VALUE;
      String country = null;
      try (JsonParser parser = JSON.createParser(event)) {
        parser.nextToken();
        for (String field; (field = parser.nextFieldName()) != null; ) {
          parser.nextToken();
          switch (field) {
            case "status" -> status = parser.getIntValue();
            case "country" -> country = parser.getText();
            default -> parser.skipChildren();
          }
        }
      }
      if (status < 400) {
        reused.setFields("country=" + country, event);
        out.collect(reused);
      }
    }
  }

  private static final class ByDirectory implements BucketAssigner<Tuple2<String, byte[]>, String> {
    @Override
    public String getBucketId(Tuple2<String, byte[]> event, Context context) {
      return event.f0;
    }

    @Override
    public SimpleVersionedSerializer<String> getSerializer() {
      return SimpleVersionedStringSerializer.INSTANCE;
    }
  }

  private static final class EventWriter implements BulkWriter<Tuple2<String, byte[]>> {
    private final LineWriter lines;

    EventWriter(OutputStream file) throws IOException {
      lines = new LineWriter(file);
    }

    @Override
    public void addElement(Tuple2<String, byte[]> event) throws IOException {
      lines.addElement(event.f1);
    }

    @Override
    public void flush() throws IOException {
      lines.flush();
    }

    @Override
    public void finish() throws IOException {
      lines.finish();
    }
  }
}
