import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;

/** Reads the values of JSON events. The field `time` is a timestamp. */
final class JsonValues {
  private static final JsonFactory JSON = new JsonFactory();

  /** Gives one event's values to the digest, and returns its time. */
  static Instant read(byte[] event, int length, Digest digest) throws IOException {
    Instant time = null;
    try (JsonParser json = JSON.createParser(event, 0, length)) {
      for (JsonToken token; (token = json.nextValue()) != null; ) {
        String field = json.currentName();
        switch (token) {
          case VALUE_TRUE -> digest.integer(field, 1);
          case VALUE_FALSE -> digest.integer(field, 0);
          case VALUE_NUMBER_INT -> digest.integer(field, json.getLongValue());
          case VALUE_NUMBER_FLOAT -> digest.fraction(field, json.getDoubleValue());
          case VALUE_STRING -> {
            if (field.equals("time")) {
              time = Instant.parse(json.getText());
              digest.integer(field, time.toEpochMilli() * 1000);
            } else {
              digest.text(field, ByteBuffer.wrap(json.getText().getBytes(StandardCharsets.UTF_8)));
            }
          }
          default -> {}
        }
      }
    }
    return time;
  }
}
