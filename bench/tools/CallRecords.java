import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.HexFormat;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;

/**
 * Writes a mobile network's records of sessions, with 16 columns between pipes. Each subscriber is
 * as likely as any other, which is the worst case for a count.
 *
 * <p>Arguments: DIRECTORY FILES LINES_PER_FILE SUBSCRIBERS EXTENSION TOTALS. With the extension gz
 * the files are compressed. TOTALS gets a line `IMSI COUNT` for each subscriber that occurs. It
 * prints the bytes of all lines.
 */
public final class CallRecords {
  private static final Instant DAY = Instant.parse("2020-03-01T00:00:00Z");
  private static final String[] ACCESS_POINTS = {"cmnet", "cmnet", "cmnet", "cmwap", "ims"};
  private static final String[] SERVICES = {"api", "img", "video", "m", "push", "static", "www"};

  public static void main(String[] arguments) throws IOException {
    Path directory = Files.createDirectories(Path.of(arguments[0]));
    int lines = Integer.parseInt(arguments[2]);
    var counts = new AtomicLongArray(Integer.parseInt(arguments[3]));
    long bytes =
        IntStream.range(0, Integer.parseInt(arguments[1]))
            .parallel()
            .mapToLong(
                n -> write(directory.resolve("%06d.%s".formatted(n, arguments[4])), n, lines, counts))
            .sum();
    var seen = IntStream.range(0, counts.length()).filter(who -> counts.get(who) > 0);
    Files.write(Path.of(arguments[5]), seen.mapToObj(who -> imsi(who) + " " + counts.get(who)).toList());
    System.out.println(bytes);
  }

  private static long write(Path file, long number, int lines, AtomicLongArray counts) {
    var random = new SplittableRandom(number);
    long bytes = 0;
    try {
      try (OutputStream out = open(file)) {
        for (long id = number * lines; id < (number + 1) * lines; id++) {
          int who = random.nextInt(counts.length());
          counts.incrementAndGet(who);
          byte[] line = line(id, who, random).getBytes(StandardCharsets.US_ASCII);
          out.write(line);
          bytes += line.length;
        }
      }
      Files.setLastModifiedTime(file, FileTime.from(DAY));
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    return bytes;
  }

  private static OutputStream open(Path file) throws IOException {
    OutputStream out = Files.newOutputStream(file);
    return new BufferedOutputStream(file.toString().endsWith(".gz") ? new GZIPOutputStream(out, 8192) : out);
  }

  private static long imsi(int who) {
    return 460_000_000_000_000L + who * 7_919L;
  }

  private static String line(long id, int who, SplittableRandom random) {
    long start = DAY.toEpochMilli() + id * 4 + random.nextInt(2000);
    int station = random.nextInt(6000);
    Object[] columns = {
      id,
      "0571",
      11 + random.nextInt(2),
      HexFormat.of().toHexDigits(random.nextInt()),
      imsi(who),
      13_500_000_000L + who * 37L,
      860_000_030_000_000L + who % 400 * 1_000_000_000L + who,
      6,
      ACCESS_POINTS[who % ACCESS_POINTS.length],
      22_000 + station / 100,
      10_000 + station * 7,
      start,
      start + random.nextInt(1 << random.nextInt(4, 17)),
      random.nextInt(1 << random.nextInt(6, 16)),
      random.nextInt(1 << random.nextInt(6, 22)),
      SERVICES[random.nextInt(SERVICES.length)] + random.nextInt(1 << random.nextInt(8)) + ".example.com"
    };
    var line = new StringBuilder();
    for (Object column : columns) {
      line.append(column).append('|');
    }
    line.setCharAt(line.length() - 1, '\n');
    return line.toString();
  }
}
