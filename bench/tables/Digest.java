import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/**
 * Counts records, and sums a hash of each one's values that are not null, with their fields' names.
 * It is the same in any format, and for any order of records and fields.
 */
final class Digest {
  long records;
  long sum;
  private long record;
  private final CRC32C crc = new CRC32C();

  /** Also takes booleans as 0 and 1, and times as microseconds. */
  void integer(String field, long value) {
    record += mix(mix(field.hashCode()) + value);
  }

  void fraction(String field, double value) {
    integer(field, Double.doubleToLongBits(value));
  }

  void decimal(String field, BigInteger unscaled, int scale) {
    fraction(field, new BigDecimal(unscaled, scale).doubleValue());
  }

  void text(String field, ByteBuffer utf8) {
    crc.reset();
    crc.update(utf8);
    integer(field, crc.getValue());
  }

  /** Ends a record, and counts it in `total`. */
  void endRecord(Digest total) {
    total.records++;
    total.sum += mix(record);
    record = 0;
  }

  void endRecord() {
    endRecord(this);
  }

  private static long mix(long value) {
    long spread = (value ^ value >>> 32) * 0x9E3779B97F4A7C15L;
    return (spread ^ spread >>> 29) * 0xBF58476D1CE4E5B9L;
  }
}
