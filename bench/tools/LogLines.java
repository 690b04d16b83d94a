import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.SplittableRandom;

/** Seeded log lines in five formats: popular values recur, and identifiers do not. */
final class LogLines implements Generator {
  private static final String[] NOUNS =
      words("orders users cart search items invoices sessions images reviews payments stock feed");
  private static final String[] METHODS = words("GET GET GET POST PUT DELETE HEAD");
  private static final String[] STATUSES = words("200 200 200 200 304 302 204 404 401 500 503");
  private static final String[] LEVELS = words("INFO INFO INFO INFO DEBUG WARN ERROR");
  private static final String[] AGENTS = {
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) Chrome/126.0",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5) Mobile/15E148",
    "Mozilla/5.0 (X11; Linux x86_64) Firefox/128.0",
    "okhttp/4.12.0",
    "curl/8.5.0",
  };
  private static final String[] MESSAGES = {
    "request completed", "cache miss, loading from the database", "lease renewed",
    "retrying after a connection reset", "slow query", "validation failed for a required field",
  };
  private static final DateTimeFormatter ISO = format("yyyy-MM-dd'T'HH:mm:ss");
  private static final DateTimeFormatter ACCESS = format("dd/MMM/yyyy:HH:mm:ss Z");
  private static final DateTimeFormatter SYSLOG = format("MMM dd HH:mm:ss");

  private final SplittableRandom random;
  private StringBuilder line;
  private long millis;
  private String isoTime;
  private String accessTime;
  private String syslogTime;

  LogLines(long seed) {
    random = new SplittableRandom(seed);
  }

  @Override
  public void append(StringBuilder to, long epochMillis) {
    if (epochMillis / 1000 != millis / 1000) {
      Instant time = Instant.ofEpochMilli(epochMillis);
      isoTime = ISO.format(time);
      accessTime = ACCESS.format(time);
      syslogTime = SYSLOG.format(time);
    }
    line = to;
    millis = epochMillis;
    switch (random.nextInt(10)) {
      case 0, 1, 2 -> access();
      case 3, 4 -> application();
      case 5, 6 -> json();
      case 7 -> storage();
      default -> syslog();
    }
  }

  private void access() {
    address().append(" - - [").append(accessTime).append("] \"").append(pick(METHODS));
    line.append(" /api/").append(pick(NOUNS)).append('/').append(popular(1_000_000));
    line.append("?sid=");
    hex(24).append(" HTTP/1.1\" ").append(pick(STATUSES)).append(' ').append(popular(200_000));
    line.append(" \"-\" \"").append(pick(AGENTS)).append('"');
  }

  private void application() {
    time().append(' ').append(pick(LEVELS)).append(" [worker-").append(random.nextInt(64));
    line.append("] shop.").append(pick(NOUNS)).append(".Handler: ").append(pick(MESSAGES));
    line.append(" request=");
    hex(32).append(" user=").append(popular(5_000_000)).append(" ms=").append(popular(3000));
  }

  private void json() {
    line.append("{\"time\":\"");
    time().append("\",\"level\":\"").append(pick(LEVELS)).append("\",\"service\":\"");
    line.append(pick(NOUNS)).append("\",\"trace\":\"");
    hex(32).append('-');
    hex(16).append("\",\"message\":\"").append(pick(MESSAGES)).append("\",\"micros\":");
    line.append(popular(900_000)).append('}');
  }

  private void storage() {
    time().append(" INFO BlockServer: received blk_").append(random.nextLong());
    line.append(" of size ").append(popular(1 << 27)).append(" from /");
    address().append(" md5 ");
    hex(32);
  }

  private void syslog() {
    line.append(syslogTime).append(" web-").append(popular(200)).append(" sshd[");
    line.append(random.nextInt(1000, 65536)).append("]: ");
    line.append(random.nextInt(4) == 0 ? "Failed password" : "Accepted publickey");
    line.append(" for user").append(popular(3000)).append(" from ");
    address().append(" port ").append(random.nextInt(32768, 61000)).append(" ssh2");
  }

  private StringBuilder time() {
    long fraction = millis % 1000;
    line.append(isoTime).append('.').append(fraction / 100).append(fraction / 10 % 10);
    return line.append(fraction % 10).append('Z');
  }

  private StringBuilder address() {
    int client = (popular(500_000) + 1) * 0x9E3779B1;
    line.append("10.").append(client >>> 24).append('.').append(client >>> 16 & 255);
    return line.append('.').append(client >>> 8 & 255);
  }

  private StringBuilder hex(int digits) {
    for (int i = 0; i < digits; i++) {
      line.append("0123456789abcdef".charAt(random.nextInt(16)));
    }
    return line;
  }

  /** A number below the limit, by Zipf's law. */
  private int popular(int limit) {
    return (int) Math.pow(limit + 1, random.nextDouble()) - 1;
  }

  private String pick(String[] choices) {
    return choices[popular(choices.length)];
  }

  private static String[] words(String text) {
    return text.split(" ");
  }

  private static DateTimeFormatter format(String pattern) {
    return DateTimeFormatter.ofPattern(pattern, Locale.US).withZone(ZoneOffset.UTC);
  }
}
