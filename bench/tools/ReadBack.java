import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;

/**
 * Serves requests, one a line, so that a benchmark starts one JVM for all its checks.
 *
 * <p>`count URL` reads the files that Hive would see below a directory, with Hadoop's client and
 * codecs, and answers with their lines, decoded bytes, stored bytes and number. `delete URL`
 * deletes a directory. A request that fails is answered with `error` and the cause.
 */
public final class ReadBack {
  private static final Configuration HADOOP = new Configuration();
  private static final CompressionCodecFactory CODECS = new CompressionCodecFactory(HADOOP);

  private record Tally(long lines, long bytes, long stored, long files) {
    Tally plus(Tally other) {
      return new Tally(
          lines + other.lines, bytes + other.bytes, stored + other.stored, files + other.files);
    }
  }

  public static void main(String[] arguments) throws IOException {
    var requests = new BufferedReader(new InputStreamReader(System.in));
    for (String request; (request = requests.readLine()) != null; ) {
      String[] words = request.split(" ", 2);
      try {
        System.out.println(answer(words[0], new Path(words[1])));
      } catch (IOException | RuntimeException error) {
        System.out.println("error " + error.toString().lines().findFirst().orElseThrow());
      }
    }
  }

  private static String answer(String verb, Path directory) throws IOException {
    FileSystem store = directory.getFileSystem(HADOOP);
    if (verb.equals("delete")) {
      return String.valueOf(store.delete(directory, true));
    }
    Tally sum =
        visibleFiles(store, directory).parallelStream()
            .map(file -> tally(store, file))
            .reduce(new Tally(0, 0, 0, 0), Tally::plus);
    return sum.lines + " " + sum.bytes + " " + sum.stored + " " + sum.files;
  }

  private static List<FileStatus> visibleFiles(FileSystem store, Path directory)
      throws IOException {
    var files = new ArrayList<FileStatus>();
    for (FileStatus entry : store.listStatus(directory, p -> !p.getName().matches("[._].*"))) {
      files.addAll(entry.isFile() ? List.of(entry) : visibleFiles(store, entry.getPath()));
    }
    return files;
  }

  private static Tally tally(FileSystem store, FileStatus file) {
    CompressionCodec codec = CODECS.getCodec(file.getPath());
    var buffer = ByteBuffer.allocate(256 << 10);
    long lines = 0;
    long bytes = 0;
    try (InputStream stored = store.open(file.getPath());
        InputStream in = codec == null ? stored : codec.createInputStream(stored)) {
      for (int size; (size = in.readNBytes(buffer.array(), 0, buffer.capacity())) > 0; ) {
        lines += lineBreaks(buffer.clear().limit(size));
        bytes += size;
      }
    } catch (IOException error) {
      throw new UncheckedIOException(file.getPath() + ": " + error, error);
    }
    return new Tally(lines, bytes, file.getLen(), 1);
  }

  private static int lineBreaks(ByteBuffer text) {
    final long low7 = 0x7F7F7F7F7F7F7F7FL;
    int count = 0;
    // Eight bytes at a time: a line break becomes zero, then the only byte with its top bit clear.
    while (text.remaining() >= Long.BYTES) {
      long word = text.getLong() ^ 0x0A0A0A0A0A0A0A0AL;
      count += Long.bitCount(~((word & low7) + low7 | word | low7));
    }
    while (text.hasRemaining()) {
      count += text.get() == '\n' ? 1 : 0;
    }
    return count;
  }
}
