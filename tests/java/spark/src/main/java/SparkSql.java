import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.temporal.Temporal;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import scala.jdk.javaapi.CollectionConverters;

/**
 * One Spark session with Hive support, set up by system properties. Each line of input is a
 * statement, as a JSON string, and is answered by a line of JSON with its `rows` or its `error`.
 *
 * <p>A value that JSON has no type for is an object such as {"$LocalDate": "2026-03-01"}.
 */
public final class SparkSql {
  private static final ObjectMapper JSON = new ObjectMapper();

  public static void main(String[] arguments) throws IOException {
    PrintStream replies = System.out;
    System.setOut(System.err); // Hive prints there.
    var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try (var spark = SparkSession.builder().enableHiveSupport().getOrCreate()) {
      for (String request; (request = requests.readLine()) != null; ) {
        replies.write(JSON.writeValueAsBytes(answer(spark, JSON.readValue(request, String.class))));
        replies.println();
      }
    }
  }

  private static Map<String, Object> answer(SparkSession spark, String statement) {
    try {
      var rows = spark.sql(statement).collectAsList();
      return Map.of("rows", rows.stream().map(SparkSql::plain).toList());
    } catch (Exception | LinkageError error) {
      String message = ExceptionUtils.getMessage(error).lines().findFirst().orElseThrow();
      return Map.of("error", message + "\n" + ExceptionUtils.getRootCauseMessage(error));
    }
  }

  private static Object plain(Object value) {
    var fields = new LinkedHashMap<Object, Object>();
    if (value instanceof Row row) {
      for (int i = 0; i < row.size(); i++) {
        fields.put(row.schema().apply(i).name(), plain(row.get(i)));
      }
    } else if (value instanceof scala.collection.Map<?, ?> map) {
      CollectionConverters.asJava(map).forEach((key, entry) -> fields.put(key, plain(entry)));
    } else if (value instanceof scala.collection.Seq<?> list) {
      return CollectionConverters.asJava(list).stream().map(SparkSql::plain).toList();
    } else if (value instanceof Temporal || value instanceof BigDecimal) {
      fields.put("$" + value.getClass().getSimpleName(), value.toString());
    } else if (value instanceof byte[]) {
      fields.put("$Base64", value);
    } else {
      return value;
    }
    return fields;
  }
}
