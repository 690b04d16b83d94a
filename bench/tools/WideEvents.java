import java.time.Instant;
import java.util.HexFormat;
import java.util.SplittableRandom;

/**
 * Seeded flat JSON objects of 100 fields: `time`, and eleven of each of nine kinds, named as
 * `label_0` is. One value in ten is left out, and one in twenty is null.
 */
final class WideEvents implements Generator {
  private static final int GROUPS = 11;
  private static final String[] KINDS =
      "label page token code count total ratio price flag".split(" ");
  private static final String[] LABELS =
      "organic direct email social partner display größe 東京".split(" ");

  private final SplittableRandom random;

  WideEvents(long seed) {
    random = new SplittableRandom(seed);
  }

  @Override
  public void append(StringBuilder event, long epochMillis) {
    event.append("{\"time\":\"").append(Instant.ofEpochMilli(epochMillis)).append('"');
    for (int group = 0; group < GROUPS; group++) {
      for (String kind : KINDS) {
        int draw = random.nextInt(20);
        if (draw >= 2) {
          event.append(",\"").append(kind).append('_').append(group).append("\":");
          event.append(draw == 2 ? "null" : value(kind));
        }
      }
    }
    event.append('}');
  }

  private Object value(String kind) {
    return switch (kind) {
      case "label" -> '"' + LABELS[random.nextInt(LABELS.length)] + '"';
      case "page" -> "\"/catalogue/" + random.nextInt(1 + random.nextInt(5000)) + '"';
      case "token" -> '"' + HexFormat.of().toHexDigits(random.nextInt()) + '"';
      case "code" -> random.nextInt(12);
      case "count" -> random.nextInt(1 + random.nextInt(3000));
      case "total" -> random.nextLong(1L << 36);
      case "ratio" -> "0." + random.nextInt(1, 100_000);
      case "price" -> random.nextInt(500) + ".99";
      default -> random.nextBoolean();
    };
  }
}
