import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BinaryComparable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.SequenceFile.Writer;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableFactories;
import org.apache.hadoop.io.compress.CompressionCodec;

/** SequenceFiles, through Hadoop's own reader and writer. */
final class SequenceFiles {
  private static final Map<String, String> STAND_INS =
      Map.of(
          "org.apache.hadoop.io.compress.ZStandardCodec", "io.airlift.compress.zstd.ZstdCodec",
          "com.hadoop.compression.lzo.LzoCodec", "org.anarres.lzo.hadoop.codec.LzoCodec");

  private final Configuration configuration;

  SequenceFiles(Configuration base) {
    configuration =
        new Configuration(base) {
          @Override
          public Class<?> getClassByName(String name) throws ClassNotFoundException {
            return super.getClassByName(STAND_INS.getOrDefault(name, name));
          }
        };
  }

  /** Reads it in splits of that size, as MapReduce does. Bytes and text are in base64. */
  Map<String, Object> read(Path path, long splitSize) throws IOException {
    List<Object> records = new ArrayList<>();
    long length = path.getFileSystem(configuration).getFileStatus(path).getLen();
    for (long start = 0; ; start += splitSize) {
      try (var file = new SequenceFile.Reader(configuration, SequenceFile.Reader.file(path))) {
        Writable key = instance(file.getKeyClass());
        Writable value = instance(file.getValueClass());
        if (start > file.getPosition()) {
          file.sync(start);
        }
        long end = start + splitSize;
        long at = file.getPosition();
        boolean isEmpty = at >= end;
        for (; !isEmpty && file.next(key, value); at = file.getPosition()) {
          if (at >= end && file.syncSeen()) {
            break;
          }
          records.add(Arrays.asList(plain(key), plain(value)));
        }
        if (end >= length) {
          return Map.of(
              "key", file.getKeyClass().getSimpleName(),
              "value", file.getValueClass().getSimpleName(),
              "compression", file.getCompressionType().name(),
              "records", records);
        }
      }
    }
  }

  /** Its n-th record is n and "record n", or with `counts` "word n" and -n. */
  void write(Path path, String compression, CompressionCodec codec, int count, boolean counts)
      throws IOException {
    var metadata = new SequenceFile.Metadata();
    metadata.set(new Text("by"), new Text("Hadoop"));
    try (Writer file =
        SequenceFile.createWriter(
            configuration,
            Writer.file(path),
            Writer.keyClass(counts ? Text.class : LongWritable.class),
            Writer.valueClass(counts ? IntWritable.class : BytesWritable.class),
            Writer.metadata(metadata),
            Writer.compression(CompressionType.valueOf(compression), codec))) {
      for (int n = 0; n < count; n++) {
        if (counts) {
          file.append(new Text("word " + n), new IntWritable(-n));
        } else {
          file.append(new LongWritable(n), new BytesWritable(("record " + n).getBytes()));
        }
      }
    }
  }

  private static Writable instance(Class<?> type) {
    return WritableFactories.newInstance(type.asSubclass(Writable.class));
  }

  private static Object plain(Writable writable) {
    if (writable instanceof BinaryComparable bytes) {
      return Base64.getEncoder().encodeToString(Arrays.copyOf(bytes.getBytes(), bytes.getLength()));
    }
    return writable instanceof LongWritable number ? (Object) number.get() : null;
  }
}
