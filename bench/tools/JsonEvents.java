import java.time.Instant;
import java.util.HexFormat;
import java.util.SplittableRandom;

/**
 * Seeded shop events as JSON objects, with optional fields, nesting, escapes and text beyond ASCII.
 * Those with a `status` below 400 belong in the directory of their `country`.
 */
final class JsonEvents implements Generator {
  private static final String[] COUNTRIES =
      "US DE GB FR JP BR IN CA AU ES IT MX NL SE PL KR ZA NG AR NZ".split(" ");
  private static final String[] TYPES = "view click search add_to_cart purchase login".split(" ");
  private static final String[] SECTIONS = "books toys garden audio shoes tools games".split(" ");
  private static final String[] SYSTEMS = "android ios windows macos linux".split(" ");
  private static final String[] QUERIES = {
    "running shoes", "usb-c cable 2m", "\\\"winter\\\" jacket", "café crème", "größe 42", "東京 地図",
  };
  private static final int[] STATUSES = {200, 200, 200, 200, 200, 204, 302, 304, 404, 500};

  private final SplittableRandom random;
  private StringBuilder event;
  private String directory;

  JsonEvents(long seed) {
    random = new SplittableRandom(seed);
  }

  @Override
  public void append(StringBuilder to, long epochMillis) {
    event = to;
    String type = pick(TYPES);
    event.append("{\"id\":\"").append(hex()).append(hex());
    event.append("\",\"time\":\"").append(Instant.ofEpochMilli(epochMillis));
    event.append("\",\"type\":\"").append(type).append("\",\"user\":").append(skewed(5_000_000));
    event.append(",\"url\":\"/").append(pick(SECTIONS)).append('/').append(skewed(1_000_000));
    event.append("\",\"referrer\":");
    event.append(random.nextBoolean() ? "null" : "\"https://shop.example/" + pick(SECTIONS) + '"');
    event.append(",\"device\":{\"os\":\"").append(pick(SYSTEMS));
    event.append("\",\"version\":").append(8 + skewed(10));
    event.append(",\"mobile\":").append(random.nextBoolean()).append('}');
    switch (type) {
      case "search" -> event.append(",\"query\":\"").append(pick(QUERIES)).append('"');
      case "add_to_cart", "purchase" -> items();
      case "login" -> event.append(",\"session\":\"").append(hex()).append('"');
      default -> event.append(",\"scroll\":0.").append(random.nextInt(1, 1000));
    }
    // Last, so that no system gains by leaving an event half read.
    int status = STATUSES[random.nextInt(STATUSES.length)];
    String country = pick(COUNTRIES);
    event.append(",\"ms\":").append(skewed(3000)).append(",\"status\":").append(status);
    event.append(",\"country\":\"").append(country).append("\"}");
    directory = status < 400 ? "country=" + country : null;
  }

  @Override
  public String directory() {
    return directory;
  }

  private void items() {
    event.append(",\"items\":[");
    for (int left = skewed(6); left >= 0; left--) {
      event.append("{\"sku\":").append(skewed(1_000_000));
      event.append(",\"count\":").append(1 + skewed(4));
      event.append(",\"price\":").append(skewed(500)).append(left > 0 ? ".99}," : ".49}]");
    }
  }

  private String hex() {
    return HexFormat.of().toHexDigits(random.nextLong());
  }

  /** A number below the limit; the smaller, the likelier. */
  private int skewed(int limit) {
    double share = random.nextDouble();
    return (int) (share * share * limit);
  }

  private String pick(String[] choices) {
    return choices[skewed(choices.length)];
  }
}
