package forage.functions;

import forage.worker.ColumnReader;
import forage.worker.Input;
import forage.worker.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorUtils;

/** The arguments of one call. A constant comes once, and the others come as columns. */
final class Arguments {
  /**
   * What changes with each row. Each batch gets a new one, as the collector packs the old objects
   * of all threads together, where they would fight over lines of the cache.
   */
  private static final class Row {
    final Object[] values;
    int number = -1;

    Row(int count) {
      values = new Object[count];
    }
  }

  final ObjectInspector[] inspectors;
  /** The types of the columns. */
  final List<Type> columnTypes = new ArrayList<>();

  private final Type[] types;
  /** Null for a constant. */
  private final Decoder[] decoders;
  private final ColumnReader[] columns;
  private final Object[] constants;
  private final String[] shownConstants;
  private Row row;

  Arguments(Input request) throws ReflectiveOperationException {
    int count = request.readInt();
    inspectors = new ObjectInspector[count];
    row = new Row(count);
    types = new Type[count];
    decoders = new Decoder[count];
    columns = new ColumnReader[count];
    constants = new Object[count];
    shownConstants = new String[count];
    for (int i = 0; i < count; i++) {
      types[i] = Type.read(request);
      Decoder decoder = new Decoder(types[i], true);
      inspectors[i] = decoder.inspector;
      if (!request.readBoolean()) {
        decoders[i] = decoder;
        columnTypes.add(types[i]);
        continue;
      }
      ColumnReader column = new ColumnReader(types[i], request);
      constants[i] = decoder.decode(column, 0);
      shownConstants[i] = column.show(0);
      if (ObjectInspectorUtils.supportsConstantObjectInspector(inspectors[i])) {
        inspectors[i] =
            ObjectInspectorUtils.getConstantObjectInspector(
                inspectors[i], decoder.decode(column, 0));
      }
    }
  }

  /** Gives that argument as a plain Java object from now on, and not as a writable. */
  void makePlain(int index) {
    Decoder plain = new Decoder(types[index], false);
    if (decoders[index] == null) {
      constants[index] =
          ObjectInspectorUtils.copyToStandardJavaObject(constants[index], inspectors[index]);
    } else {
      decoders[index] = plain;
    }
    inspectors[index] = plain.inspector;
  }

  /** Takes the next columns of the request. */
  void read(Input request) {
    ColumnReader[] given = new ColumnReader[columnTypes.size()];
    for (int i = 0; i < given.length; i++) {
      given[i] = new ColumnReader(columnTypes.get(i), request);
    }
    use(given);
  }

  void use(ColumnReader[] given) {
    row = new Row(columns.length);
    for (int i = 0, next = 0; i < columns.length; i++) {
      columns[i] = decoders[i] == null ? null : given[next++];
    }
  }

  /** Those of the present row. */
  Object[] values() {
    return row.values;
  }

  /** Returns the values of that row. */
  Object[] moveTo(int number) throws ReflectiveOperationException {
    row.number = number;
    Object[] values = row.values;
    for (int i = 0; i < values.length; i++) {
      values[i] = decoders[i] == null ? constants[i] : decoders[i].decode(columns[i], number);
    }
    return values;
  }

  void leaveRow() {
    row.number = -1;
  }

  /** The present row's values in parentheses, or their types if there is no such row. */
  String show() {
    StringJoiner shown = new StringJoiner(", ", "(", ")");
    for (int i = 0; i < columns.length; i++) {
      if (row.number < 0) {
        shown.add(inspectors[i].getTypeName());
      } else {
        shown.add(decoders[i] == null ? shownConstants[i] : columns[i].show(row.number));
      }
    }
    return shown.toString();
  }
}
