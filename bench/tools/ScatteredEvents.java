import java.time.Duration;
import java.time.Instant;
import java.util.SplittableRandom;

/** JsonEvents in no order of time, so that each of 200 hours gets records until the very end. */
final class ScatteredEvents implements Generator {
  private static final long FIRST_MILLIS = Instant.parse("2025-02-01T00:00:00Z").toEpochMilli();
  private static final long SPAN_MILLIS = Duration.ofHours(200).toMillis();

  private final JsonEvents events;
  private final SplittableRandom random;

  ScatteredEvents(long seed) {
    events = new JsonEvents(seed);
    random = new SplittableRandom(seed).split();
  }

  @Override
  public void append(StringBuilder to, long epochMillis) {
    events.append(to, FIRST_MILLIS + random.nextLong(SPAN_MILLIS));
  }
}
