import java.io.IOException;
import java.io.OutputStream;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.CompressionCodecFactory;

/**
 * Hadoop's SequenceFile writer, which is what Flink's format wraps, with block compression. The key
 * is an event's time, and the value its JSON.
 */
final class SequenceWriter implements BulkWriter<FlinkTable.Event> {
  private static final Configuration HADOOP = new Configuration();

  private final SequenceFile.Writer out;
  private final LongWritable key = new LongWritable();
  private final Text value = new Text();

  SequenceWriter(String codec, OutputStream file) throws IOException {
    out =
        SequenceFile.createWriter(
            HADOOP,
            SequenceFile.Writer.stream(new FSDataOutputStream(file, null)),
            SequenceFile.Writer.keyClass(LongWritable.class),
            SequenceFile.Writer.valueClass(Text.class),
            SequenceFile.Writer.compression(
                SequenceFile.CompressionType.BLOCK,
                new CompressionCodecFactory(HADOOP).getCodecByName(codec)));
  }

  @Override
  public void addElement(FlinkTable.Event event) throws IOException {
    key.set(event.millis());
    value.set(event.json);
    out.append(key, value);
  }

  @Override
  public void flush() throws IOException {
    out.sync();
  }

  @Override
  public void finish() throws IOException {
    out.close();
  }
}
