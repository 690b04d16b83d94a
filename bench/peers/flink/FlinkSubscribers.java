import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.GZIPInputStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.reader.SimpleStreamFormat;
import org.apache.flink.connector.file.src.reader.StreamFormat;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Counts the lines of gzip files by their fifth column. Each reader adds up its own lines between
 * checkpoints, as Flink's local-global aggregation does, and the totals stay in memory.
 *
 * <p>Arguments: COUNTS DIRECTORY..., one job for each DIRECTORY. COUNTS gets the last one's. The
 * files' names must not end in .gz, or Flink would inflate them itself, 512 bytes at a time.
 */
public final class FlinkSubscribers {
  private static final Map<String, Long> totals = new ConcurrentHashMap<>();

  public static void main(String[] arguments) throws Exception {
    Path counts = Path.of(arguments[0]);
    for (int i = 1; i < arguments.length; i++) {
      totals.clear();
      var flink = LocalFlink.environment("5 s", "file:" + counts.resolveSibling("checkpoints"));
      var directory = new org.apache.flink.core.fs.Path(arguments[i]);
      flink
          .fromSource(
              FileSource.forRecordStreamFormat(new ImsiFormat(), directory).build(),
              WatermarkStrategy.noWatermarks(),
              "files")
          .transform("add up", Types.TUPLE(Types.STRING, Types.LONG), new AddUp())
          .partitionCustom((imsi, tasks) -> Math.floorMod(imsi.hashCode(), tasks), sum -> sum.f0)
          .sinkTo(context -> new Totals());
      flink.execute();
    }
    Files.write(counts, totals.keySet().stream().map(imsi -> imsi + " " + totals.get(imsi)).toList());
    System.exit(0);
  }

  private static final class ImsiFormat extends SimpleStreamFormat<String> {
    @Override
    public Reader<String> createReader(Configuration settings, FSDataInputStream file)
        throws IOException {
      LocalFlink.noteRecord();
      return new ImsiReader(new GZIPInputStream(file, 1 << 16));
    }

    @Override
    public TypeInformation<String> getProducedType() {
      return Types.STRING;
    }
  }

  /** Decodes only the one column. */
  private static final class ImsiReader implements StreamFormat.Reader<String> {
    private final InputStream in;
    private final byte[] bytes = new byte[1 << 17];
    private int at;
    private int end;

    ImsiReader(InputStream in) {
      this.in = in;
    }

    @Override
    public String read() throws IOException {
      if (end - at < 1024) { // Longer than any line.
        System.arraycopy(bytes, at, bytes, 0, end -= at);
        end += in.readNBytes(bytes, end, bytes.length - end);
        at = 0;
      }
      if (at == end) {
        return null;
      }
      int start = at;
      for (int column = 0; column < 4; column++) {
        start = after('|', start);
      }
      int next = after('|', start);
      at = after('\n', next);
      return new String(bytes, start, next - 1 - start, StandardCharsets.ISO_8859_1);
    }

    private int after(char wanted, int from) {
      while (bytes[from] != wanted) {
        from++;
      }
      return from + 1;
    }

    @Override
    public void close() throws IOException {
      in.close();
    }
  }

  private static final class AddUp extends AbstractStreamOperator<Tuple2<String, Long>>
      implements OneInputStreamOperator<String, Tuple2<String, Long>> {
    private final HashMap<String, long[]> sums = new HashMap<>();

    @Override
    public void processElement(StreamRecord<String> imsi) {
      sums.computeIfAbsent(imsi.getValue(), unused -> new long[1])[0]++;
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpoint) {
      finish();
    }

    @Override
    public void finish() {
      sums.forEach((imsi, sum) -> output.collect(new StreamRecord<>(Tuple2.of(imsi, sum[0]))));
      sums.clear();
    }
  }

  private static final class Totals implements SinkWriter<Tuple2<String, Long>> {
    @Override
    public void write(Tuple2<String, Long> sum, Context context) {
      totals.merge(sum.f0, sum.f1, Long::sum);
    }

    @Override
    public void flush(boolean endOfInput) {
      if (endOfInput) {
        System.out.println("finished");
      }
    }

    @Override
    public void close() {}
  }
}
