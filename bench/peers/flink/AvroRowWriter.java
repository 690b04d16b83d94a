import java.io.IOException;
import java.io.OutputStream;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.io.DatumWriter;
import org.apache.avro.io.Encoder;
import org.apache.flink.formats.avro.typeutils.AvroSchemaConverter;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/**
 * Encodes the rows of JsonRows directly, as a generated class would. Flink's own Avro format first
 * copies each into a GenericRecord.
 */
final class AvroRowWriter implements DatumWriter<RowData> {
  private static final int BLOCK_BYTES = 256 << 10;

  private interface Writer {
    void write(Object value, Encoder out) throws IOException;
  }

  private final Writer rows;

  private AvroRowWriter(RowType type) {
    rows = writer(type);
  }

  static DataFileWriter<RowData> open(RowType type, String codec, OutputStream file)
      throws IOException {
    var container = new DataFileWriter<>(new AvroRowWriter(type));
    container.setCodec(CodecFactory.fromString(codec)).setSyncInterval(BLOCK_BYTES);
    container.setFlushOnEveryBlock(false);
    return container.create(AvroSchemaConverter.convertToSchema(type.copy(false), false), file);
  }

  @Override
  public void setSchema(Schema schema) {}

  @Override
  public void write(RowData row, Encoder out) throws IOException {
    rows.write(row, out);
  }

  private static Writer writer(LogicalType type) {
    Writer[] parts = type.getChildren().stream().map(AvroRowWriter::writer).toArray(Writer[]::new);
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> (value, out) -> out.writeBoolean((Boolean) value);
      case INTEGER -> (value, out) -> out.writeInt((Integer) value);
      case BIGINT -> (value, out) -> out.writeLong((Long) value);
      case DOUBLE -> (value, out) -> out.writeDouble((Double) value);
      case VARCHAR -> (value, out) -> out.writeBytes(((StringData) value).toBytes());
      case DECIMAL -> (value, out) -> out.writeBytes(((DecimalData) value).toUnscaledBytes());
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> (value, out) -> writeTime((TimestampData) value, out);
      case ARRAY -> (value, out) -> writeArray(parts[0], (GenericArrayData) value, out);
      case ROW -> (value, out) -> writeRow(parts, (GenericRowData) value, out);
      default -> throw new IllegalArgumentException(type.toString());
    };
  }

  private static void writeUnion(Writer writer, Object value, Encoder out) throws IOException {
    out.writeIndex(value == null ? 0 : 1);
    if (value != null) {
      writer.write(value, out);
    }
  }

  private static void writeTime(TimestampData time, Encoder out) throws IOException {
    out.writeLong(time.getMillisecond() * 1000 + time.getNanoOfMillisecond() / 1000);
  }

  private static void writeArray(Writer element, GenericArrayData array, Encoder out)
      throws IOException {
    out.writeArrayStart();
    out.setItemCount(array.size());
    for (Object value : array.toObjectArray()) {
      out.startItem();
      writeUnion(element, value, out);
    }
    out.writeArrayEnd();
  }

  private static void writeRow(Writer[] fields, GenericRowData row, Encoder out)
      throws IOException {
    for (int i = 0; i < fields.length; i++) {
      writeUnion(fields[i], row.getField(i), out);
    }
  }
}
