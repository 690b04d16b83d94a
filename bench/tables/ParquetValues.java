import java.io.IOException;
import java.math.BigInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.Converter;
import org.apache.parquet.io.api.GroupConverter;
import org.apache.parquet.io.api.PrimitiveConverter;
import org.apache.parquet.io.api.RecordMaterializer;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;

/** Reads the values of a Parquet file with Parquet's Java library. */
final class ParquetValues extends RecordMaterializer<Digest> {
  private final Digest digest;
  private final Group root;

  private ParquetValues(MessageType schema, Digest digest) {
    this.digest = digest;
    root = new Group(schema);
  }

  /** Gives each record to the digest, and returns the file's codec. */
  static String read(FileStatus file, Configuration hadoop, Digest digest) throws IOException {
    try (var reader = ParquetFileReader.open(HadoopInputFile.fromStatus(file, hadoop))) {
      MessageType schema = reader.getFileMetaData().getSchema();
      var columns = new ColumnIOFactory().getColumnIO(schema);
      for (PageReadStore group; (group = reader.readNextRowGroup()) != null; ) {
        var records = columns.getRecordReader(group, new ParquetValues(schema, digest));
        for (long left = group.getRowCount(); left > 0; left--) {
          records.read().endRecord();
        }
      }
      return reader.getRowGroups().get(0).getColumns().get(0).getCodec().name();
    }
  }

  @Override
  public Digest getCurrentRecord() {
    return digest;
  }

  @Override
  public GroupConverter getRootConverter() {
    return root;
  }

  private final class Group extends GroupConverter {
    private final Converter[] fields;

    Group(GroupType type) {
      fields =
          type.getFields().stream()
              .map(field -> field.isPrimitive() ? new Leaf(field) : new Group(field.asGroupType()))
              .toArray(Converter[]::new);
    }

    @Override
    public Converter getConverter(int index) {
      return fields[index];
    }

    @Override
    public void start() {}

    @Override
    public void end() {}
  }

  private final class Leaf extends PrimitiveConverter {
    private final String name;
    private final DecimalLogicalTypeAnnotation decimal;

    Leaf(Type type) {
      name = type.getName();
      decimal =
          type.getLogicalTypeAnnotation() instanceof DecimalLogicalTypeAnnotation d ? d : null;
    }

    @Override
    public void addBoolean(boolean value) {
      addLong(value ? 1 : 0);
    }

    @Override
    public void addInt(int value) {
      addLong(value);
    }

    @Override
    public void addLong(long value) {
      if (decimal == null) {
        digest.integer(name, value);
      } else {
        digest.decimal(name, BigInteger.valueOf(value), decimal.getScale());
      }
    }

    @Override
    public void addDouble(double value) {
      digest.fraction(name, value);
    }

    @Override
    public void addBinary(Binary value) {
      if (decimal == null) {
        digest.text(name, value.toByteBuffer());
      } else {
        digest.decimal(name, new BigInteger(value.getBytes()), decimal.getScale());
      }
    }
  }
}
