import com.alibaba.fastjson2.JSONFactory;
import com.alibaba.fastjson2.JSONReader;
import com.alibaba.fastjson2.util.Fnv;
import java.nio.charset.StandardCharsets;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/**
 * Reads JSON straight into rows with fastjson2. Flink's own JSON format first builds a tree or
 * looks each name up as a string. Fields that the type lacks are passed over.
 */
final class JsonRows {
  private interface Reader {
    Object read(JSONReader json);
  }

  private final JSONReader.Context context = JSONFactory.createReadContext();
  private final Reader rows;

  JsonRows(RowType type) {
    rows = reader(type);
  }

  RowData read(byte[] event) {
    try (JSONReader json = JSONReader.of(event, context)) {
      return (RowData) rows.read(json);
    }
  }

  private static Reader reader(LogicalType type) {
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> JSONReader::readBool;
      case INTEGER -> JSONReader::readInt32;
      case BIGINT -> JSONReader::readInt64;
      case DOUBLE -> JSONReader::readDouble;
      case VARCHAR ->
          json -> StringData.fromBytes(json.readString().getBytes(StandardCharsets.UTF_8));
      case DECIMAL -> decimals((DecimalType) type);
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> JsonRows::timestamp;
      case ARRAY -> arrays(reader(type.getChildren().get(0)));
      case ROW -> new Structs((RowType) type);
      default -> throw new IllegalArgumentException(type.toString());
    };
  }

  private static Object valueOrNull(Reader reader, JSONReader json) {
    return json.nextIfNull() ? null : reader.read(json);
  }

  private static Reader decimals(DecimalType type) {
    return json ->
        DecimalData.fromBigDecimal(json.readBigDecimal(), type.getPrecision(), type.getScale());
  }

  private static TimestampData timestamp(JSONReader json) {
    OffsetDateTime time = json.readOffsetDateTime();
    long millis = time.toEpochSecond() * 1000 + time.getNano() / 1_000_000;
    return TimestampData.fromEpochMillis(millis, time.getNano() % 1_000_000);
  }

  private static Reader arrays(Reader element) {
    return json -> {
      var values = new ArrayList<>();
      json.nextIfArrayStart();
      while (!json.nextIfArrayEnd()) {
        values.add(valueOrNull(element, json));
      }
      json.nextIfComma();
      return new GenericArrayData(values.toArray());
    };
  }

  private static final class Structs implements Reader {
    private final long[] nameHashes;
    private final Reader[] readers;
    private final Map<Long, Integer> indexByHash = new HashMap<>();

    Structs(RowType type) {
      List<String> names = type.getFieldNames();
      nameHashes = names.stream().mapToLong(Fnv::hashCode64).toArray();
      readers = type.getChildren().stream().map(JsonRows::reader).toArray(Reader[]::new);
      for (int i = 0; i < nameHashes.length; i++) {
        indexByHash.put(nameHashes[i], i);
      }
    }

    @Override
    public Object read(JSONReader json) {
      var row = new GenericRowData(readers.length);
      json.nextIfObjectStart();
      // Fields mostly come in the order of the columns.
      int next = 0;
      while (!json.nextIfObjectEnd()) {
        long hash = json.readFieldNameHashCode();
        boolean inOrder = next < nameHashes.length && nameHashes[next] == hash;
        int index = inOrder ? next : indexByHash.getOrDefault(hash, -1);
        if (index < 0) {
          json.skipValue();
        } else {
          row.setField(index, valueOrNull(readers[index], json));
          next = index + 1;
        }
      }
      json.nextIfComma();
      return row;
    }
  }
}
