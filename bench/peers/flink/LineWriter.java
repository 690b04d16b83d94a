import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.io.compress.CompressionOutputStream;
import org.apache.hadoop.io.compress.zlib.ZlibCompressor.CompressionLevel;
import org.apache.hadoop.io.compress.zlib.ZlibFactory;

/** Writes lines, through one of Hadoop's codecs if the system property `codec` names one. */
final class LineWriter implements BulkWriter<byte[]> {
  private static final CompressionCodec CODEC = codec(System.getProperty("codec"));

  private final OutputStream out;
  // Hadoop's streams take a lock or cross JNI for each write, so lines reach them in bulk.
  private final ByteBuffer lines = ByteBuffer.allocate(64 << 10);

  LineWriter(OutputStream file) throws IOException {
    out = CODEC == null ? file : CODEC.createOutputStream(file);
  }

  static String extension() {
    return CODEC == null ? "" : CODEC.getDefaultExtension();
  }

  private static CompressionCodec codec(String name) {
    var hadoop = new Configuration();
    String level = System.getProperty("gzip.level", "DEFAULT_COMPRESSION");
    ZlibFactory.setCompressionLevel(hadoop, CompressionLevel.valueOf(level));
    return name == null ? null : new CompressionCodecFactory(hadoop).getCodecByName(name);
  }

  @Override
  public void addElement(byte[] line) throws IOException {
    if (lines.remaining() <= line.length) {
      flush();
    }
    lines.put(line).put((byte) '\n');
  }

  @Override
  public void flush() throws IOException {
    out.write(lines.array(), 0, lines.position());
    lines.clear();
  }

  @Override
  public void finish() throws IOException {
    flush();
    if (out instanceof CompressionOutputStream compressed) {
      compressed.finish();
    }
  }
}
