package forage.functions;

import forage.worker.ColumnReader;
import forage.worker.ColumnWriter;
import forage.worker.Failure;
import forage.worker.Type;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hive.common.type.HiveBaseChar;
import org.apache.hadoop.hive.common.type.HiveChar;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.common.type.HiveIntervalDayTime;
import org.apache.hadoop.hive.common.type.HiveIntervalYearMonth;
import org.apache.hadoop.hive.serde2.objectinspector.ListObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.MapObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.StructField;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.DoubleObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.IntObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.LongObjectInspector;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;
import org.apache.hadoop.io.Text;

/** Adds Hive's objects to a column. */
final class Encoder {
  private interface Adder {
    void add(Object value) throws ReflectiveOperationException;
  }

  private final ColumnWriter column;
  private final Adder adder;

  /** The column has the inspector's type. */
  Encoder(ObjectInspector inspector, ColumnWriter column) {
    this.column = column;
    if (inspector instanceof PrimitiveObjectInspector) {
      adder = primitiveAdder((PrimitiveObjectInspector) inspector);
    } else if (inspector instanceof ListObjectInspector) {
      adder = listAdder((ListObjectInspector) inspector);
    } else if (inspector instanceof MapObjectInspector) {
      adder = mapAdder((MapObjectInspector) inspector);
    } else {
      adder = structAdder((StructObjectInspector) inspector);
    }
  }

  static Type typeOf(ObjectInspector inspector) {
    if (inspector == null) {
      throw new Failure("it gives no type for its result", "");
    }
    return Types.fromHive(TypeInfoUtils.getTypeInfoFromObjectInspector(inspector));
  }

  void encode(Object value) throws ReflectiveOperationException {
    if (value == null) {
      column.addNull();
    } else {
      adder.add(value);
    }
  }

  private Adder primitiveAdder(PrimitiveObjectInspector inspector) {
    switch (column.type.kind) {
      case VOID:
        return value -> column.addNull();
      case INT:
        return value -> column.addNumber(((IntObjectInspector) inspector).get(value));
      case LONG:
        return value -> column.addNumber(((LongObjectInspector) inspector).get(value));
      case DOUBLE:
        return value ->
            column.addNumber(
                Double.doubleToLongBits(((DoubleObjectInspector) inspector).get(value)));
      case STRING:
        // Hive's own writers take either class, whichever the inspector names.
        return value -> {
          if (value instanceof String) {
            column.addString((String) value);
          } else if (value instanceof Text) {
            addText((Text) value);
          } else {
            addText((Text) inspector.getPrimitiveWritableObject(value));
          }
        };
      default:
        return value -> addPlain(inspector.getPrimitiveJavaObject(value));
    }
  }

  private void addText(Text text) {
    byte[] bytes = text.getBytes();
    int length = text.getLength();
    try {
      if (!ColumnReader.isAscii(bytes, 0, length)) {
        StandardCharsets.UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes, 0, length));
      }
    } catch (CharacterCodingException invalid) {
      throw new Failure("it gave text that is not UTF-8", "make it return binary");
    }
    column.addBytes(bytes, length);
  }

  private void addPlain(Object value) throws ReflectiveOperationException {
    if (value == null) { // A decimal that does not fit its type.
      column.addNull();
      return;
    }
    switch (column.type.kind) {
      case BOOLEAN:
        column.addNumber((Boolean) value ? 1 : 0);
        break;
      case FLOAT:
        column.addNumber(Float.floatToIntBits((Float) value));
        break;
      case DECIMAL:
        column.addDecimal(((HiveDecimal) value).bigDecimalValue());
        break;
      case VARCHAR:
        column.addString(((HiveBaseChar) value).getValue());
        break;
      case CHAR:
        column.addString(((HiveChar) value).getStrippedValue());
        break;
      case BINARY:
        column.addBytes((byte[]) value, ((byte[]) value).length);
        break;
      case DATE:
        column.addDate(Times.toDate(value));
        break;
      case TIMESTAMP:
        column.addTimestamp(Times.toTimestamp(value));
        break;
      case INTERVAL_YEAR_MONTH:
        column.addNumber(((HiveIntervalYearMonth) value).getTotalMonths());
        break;
      case INTERVAL_DAY_TIME:
        HiveIntervalDayTime interval = (HiveIntervalDayTime) value;
        column.addDuration(interval.getTotalSeconds(), interval.getNanos());
        break;
      default:
        column.addNumber(((Number) value).longValue());
    }
  }

  private Adder listAdder(ListObjectInspector inspector) {
    Encoder elements = new Encoder(inspector.getListElementObjectInspector(), column.children[0]);
    return value -> {
      for (Object element : inspector.getList(value)) {
        elements.encode(element);
      }
      column.addNested();
    };
  }

  private Adder mapAdder(MapObjectInspector inspector) {
    Encoder keys = new Encoder(inspector.getMapKeyObjectInspector(), column.children[0]);
    Encoder values = new Encoder(inspector.getMapValueObjectInspector(), column.children[1]);
    return value -> {
      for (Map.Entry<?, ?> entry : inspector.getMap(value).entrySet()) {
        keys.encode(entry.getKey());
        if (column.children[0].endsWithNull()) {
          throw new Failure("it gave a map with a NULL key, which is not supported", "");
        }
        values.encode(entry.getValue());
      }
      column.addNested();
    };
  }

  private Adder structAdder(StructObjectInspector inspector) {
    List<? extends StructField> fields = inspector.getAllStructFieldRefs();
    Encoder[] encoders = new Encoder[fields.size()];
    for (int i = 0; i < encoders.length; i++) {
      encoders[i] = new Encoder(fields.get(i).getFieldObjectInspector(), column.children[i]);
    }
    return value -> {
      for (int i = 0; i < encoders.length; i++) {
        encoders[i].encode(inspector.getStructFieldData(value, fields.get(i)));
      }
      column.addNested();
    };
  }
}
