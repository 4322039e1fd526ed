package forage.functions;

import forage.worker.ColumnReader;
import forage.worker.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hive.common.type.HiveChar;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.common.type.HiveIntervalDayTime;
import org.apache.hadoop.hive.common.type.HiveIntervalYearMonth;
import org.apache.hadoop.hive.common.type.HiveVarchar;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;

/** Makes Hive's objects of a column's values. Each is new, so a function may keep it. */
final class Decoder {
  private interface Maker {
    Object make(ColumnReader column, int row) throws ReflectiveOperationException;
  }

  final ObjectInspector inspector;
  private final Maker maker;

  /** It makes either Hadoop's writables, as Hive's readers do, or plain Java objects. */
  Decoder(Type type, boolean writable) {
    ObjectInspector plain =
        TypeInfoUtils.getStandardJavaObjectInspectorFromTypeInfo(Types.toHive(type));
    inspector =
        writable
            ? TypeInfoUtils.getStandardWritableObjectInspectorFromTypeInfo(Types.toHive(type))
            : plain;
    if (!type.children.isEmpty()) {
      maker = nestedMaker(type, writable);
    } else {
      maker = writable ? writableMaker(type, (PrimitiveObjectInspector) plain) : plainMaker(type);
    }
  }

  Object decode(ColumnReader column, int row) throws ReflectiveOperationException {
    return column.isNull(row) ? null : maker.make(column, row);
  }

  private static Maker writableMaker(Type type, PrimitiveObjectInspector plain) {
    switch (type.kind) {
      case INT:
        return (column, row) -> new IntWritable(column.getInt(row));
      case LONG:
        return (column, row) -> new LongWritable(column.getLong(row));
      case STRING:
        return (column, row) -> {
          Text text = new Text();
          text.set(column.bytes, column.offset(row), column.length(row));
          return text;
        };
      default:
        Maker maker = plainMaker(type);
        return (column, row) -> plain.getPrimitiveWritableObject(maker.make(column, row));
    }
  }

  private static Maker plainMaker(Type type) {
    switch (type.kind) {
      case BOOLEAN:
        return (column, row) -> column.getByte(row) != 0;
      case BYTE:
        return ColumnReader::getByte;
      case SHORT:
        return ColumnReader::getShort;
      case INT:
        return ColumnReader::getInt;
      case LONG:
        return ColumnReader::getLong;
      case FLOAT:
        return ColumnReader::getFloat;
      case DOUBLE:
        return ColumnReader::getDouble;
      case DECIMAL:
        return (column, row) -> HiveDecimal.create(column.getDecimal(row));
      case STRING:
        return ColumnReader::getString;
      case VARCHAR:
        return (column, row) -> new HiveVarchar(column.getString(row), type.size);
      case CHAR:
        return (column, row) -> new HiveChar(column.getString(row), type.size);
      case BINARY:
        return (column, row) ->
            Arrays.copyOfRange(column.bytes, column.offset(row), column.offset(row + 1));
      case DATE:
        return (column, row) -> Times.toHive(column.getDate(row));
      case TIMESTAMP:
        return (column, row) -> Times.toHive(column.getTimestamp(row));
      case INTERVAL_YEAR_MONTH:
        return (column, row) -> new HiveIntervalYearMonth(column.getInt(row));
      case INTERVAL_DAY_TIME:
        return (column, row) -> toInterval(column.getDuration(row));
      default:
        return (column, row) -> null;
    }
  }

  /** Hive gives the seconds and their fraction the same sign. */
  private static HiveIntervalDayTime toInterval(Duration duration) {
    int sign = duration.isNegative() ? -1 : 1;
    Duration length = duration.abs();
    return new HiveIntervalDayTime(sign * length.getSeconds(), sign * length.getNano());
  }

  private static Maker nestedMaker(Type type, boolean writable) {
    Decoder[] members =
        type.children.stream().map(child -> new Decoder(child, writable)).toArray(Decoder[]::new);
    switch (type.kind) {
      case LIST:
        return (column, row) -> {
          List<Object> list = new ArrayList<>(column.length(row));
          for (int i = column.begin(row); i < column.begin(row + 1); i++) {
            list.add(members[0].decode(column.children[0], i));
          }
          return list;
        };
      case MAP:
        return (column, row) -> {
          Map<Object, Object> map = new LinkedHashMap<>();
          for (int i = column.begin(row); i < column.begin(row + 1); i++) {
            Object key = members[0].decode(column.children[0], i);
            map.put(key, members[1].decode(column.children[1], i));
          }
          return map;
        };
      default:
        return (column, row) -> {
          List<Object> fields = new ArrayList<>(members.length);
          for (int i = 0; i < members.length; i++) {
            fields.add(members[i].decode(column.children[i], row));
          }
          return fields;
        };
    }
  }
}
