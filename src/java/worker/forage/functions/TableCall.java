package forage.functions;

import forage.worker.ColumnReader;
import forage.worker.ColumnWriter;
import forage.worker.Input;
import forage.worker.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDTF;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;

/**
 * A GenericUDTF, which gives a list of rows for each row. A request is a count of rows and the
 * arguments' columns. If close() may forward rows, two more columns follow: whether the row is a
 * real one, and whether it is the last.
 */
final class TableCall extends Call {
  private static final Type FLAG = new Type(Type.Kind.BOOLEAN);

  private final GenericUDTF function;
  private final boolean closesWithLastRow;
  private final ColumnWriter rows;
  private boolean isClosed;

  TableCall(Plan plan) throws Exception {
    super(plan);
    function = (GenericUDTF) plan.newInstance();
    closesWithLastRow = !ClassFiles.doesNothing(plan.type, "close");
    plan.context.prepare(function, function::configure);
    List<String> names = new ArrayList<>();
    for (int i = 0; i < arguments.inspectors.length; i++) {
      names.add("_col" + i);
    }
    StructObjectInspector row =
        function.initialize(
            ObjectInspectorFactory.getStandardStructObjectInspector(
                names, Arrays.asList(arguments.inspectors)));
    results = new ColumnWriter(new Type(Type.Kind.LIST).with("", Encoder.typeOf(row)));
    rows = results.children[0];
    Encoder encoder = new Encoder(row, rows);
    function.setCollector(
        forwarded -> {
          try {
            encoder.encode(forwarded);
          } catch (ReflectiveOperationException failure) {
            throw new HiveException(failure);
          }
        });
  }

  @Override
  boolean mayForwardOnClose() {
    return closesWithLastRow;
  }

  @Override
  void run(Input request) throws Exception {
    int count = request.readInt();
    arguments.read(request);
    ColumnReader isReal = closesWithLastRow ? new ColumnReader(FLAG, request) : null;
    ColumnReader isLast = closesWithLastRow ? new ColumnReader(FLAG, request) : null;
    for (int row = 0; row < count && hasRoom(); row++) {
      if (isClosed) {
        throw new IllegalStateException("a row came after the last one");
      }
      int rowsBefore = rows.size();
      if (isReal == null || isReal.getByte(row) != 0) {
        function.process(arguments.moveTo(row));
      }
      if (plan.isOuter && rows.size() == rowsBefore) {
        rows.addNull();
      }
      if (isLast != null && isLast.getByte(row) != 0) {
        arguments.leaveRow();
        isClosed = true;
        function.close();
      }
      results.addNested();
    }
  }

  /** The function was closed with the last row, or else its close() is empty. */
  @Override
  void close() {}
}
