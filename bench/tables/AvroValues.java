import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.util.Utf8;

/** Reads the values of an Avro container file with Avro's Java library. */
final class AvroValues {
  /** Gives each record to the digest, and returns the file's codec. */
  static String read(InputStream file, Digest digest) throws IOException {
    try (var records = new DataFileStream<>(file, new GenericDatumReader<GenericRecord>())) {
      for (GenericRecord record : records) {
        add("", records.getSchema(), record, digest);
        digest.endRecord();
      }
      return records.getMetaString("avro.codec");
    }
  }

  private static void add(String name, Schema schema, Object value, Digest digest) {
    switch (schema.getType()) {
      case NULL -> {}
      case BOOLEAN -> digest.integer(name, (Boolean) value ? 1 : 0);
      case INT, LONG -> digest.integer(name, ((Number) value).longValue());
      case DOUBLE -> digest.fraction(name, (Double) value);
      case STRING -> {
        var text = (Utf8) value;
        digest.text(name, ByteBuffer.wrap(text.getBytes(), 0, text.getByteLength()));
      }
      case BYTES -> {
        var bytes = (ByteBuffer) value;
        int scale = ((LogicalTypes.Decimal) schema.getLogicalType()).getScale();
        digest.decimal(name, new BigInteger(bytes.array(), 0, bytes.limit()), scale);
      }
      case UNION -> {
        int branch = GenericData.get().resolveUnion(schema, value);
        add(name, schema.getTypes().get(branch), value, digest);
      }
      case ARRAY -> {
        for (Object element : (Iterable<?>) value) {
          add(name, schema.getElementType(), element, digest);
        }
      }
      case RECORD -> {
        for (Schema.Field field : schema.getFields()) {
          add(field.name(), field.schema(), ((GenericRecord) value).get(field.pos()), digest);
        }
      }
      default -> throw new IllegalArgumentException(name + " is of the type " + schema);
    }
  }
}
