package forage.functions;

import forage.worker.ColumnReader;
import forage.worker.ColumnWriter;
import forage.worker.Input;
import forage.worker.Type;
import java.util.Arrays;
import org.apache.hadoop.hive.ql.exec.UDAF;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFBridge;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator.Mode;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFParameterInfo;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFResolver;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFResolver2;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;

/**
 * An aggregate that sees each group whole, in Hive's mode COMPLETE. A request is a count of groups
 * and a column with a list of rows for each.
 */
final class AggregateCall extends Call {
  private final GenericUDAFEvaluator evaluator;
  private final Encoder encoder;
  private final Type groupType;

  AggregateCall(Plan plan) throws Exception {
    super(plan);
    evaluator = newEvaluator(plan);
    ObjectInspector result = evaluator.init(Mode.COMPLETE, arguments.inspectors.clone());
    results = new ColumnWriter(Encoder.typeOf(result));
    encoder = new Encoder(result, results);
    Type row = new Type(Type.Kind.STRUCT);
    arguments.columnTypes.forEach(type -> row.with("", type));
    if (row.children.isEmpty()) {
      row.with("", new Type(Type.Kind.BOOLEAN)); // forage has no struct without a field.
    }
    groupType = new Type(Type.Kind.LIST).with("", row);
  }

  static GenericUDAFEvaluator newEvaluator(Plan plan) throws Exception {
    Object function = plan.newInstance();
    GenericUDAFResolver resolver =
        function instanceof UDAF
            ? new GenericUDAFBridge((UDAF) function)
            : (GenericUDAFResolver) function;
    ParameterInfo info = new ParameterInfo(plan);
    GenericUDAFEvaluator evaluator =
        resolver instanceof GenericUDAFResolver2
            ? ((GenericUDAFResolver2) resolver).getEvaluator(info)
            : resolver.getEvaluator(info.getParameters());
    plan.context.prepare(evaluator, evaluator::configure);
    return evaluator;
  }

  @Override
  void run(Input request) throws Exception {
    int count = request.readInt();
    ColumnReader groups = new ColumnReader(groupType, request);
    arguments.use(groups.children[0].children);
    for (int group = 0; group < count && hasRoom(); group++) {
      GenericUDAFEvaluator.AggregationBuffer buffer = evaluator.getNewAggregationBuffer();
      for (int row = groups.begin(group); row < groups.begin(group + 1); row++) {
        evaluator.iterate(buffer, arguments.moveTo(row));
      }
      arguments.leaveRow();
      encoder.encode(evaluator.terminate(buffer));
    }
  }

  @Override
  void close() throws Exception {
    evaluator.close();
  }

  /** Hive's own class for this has another constructor in each version. */
  private static final class ParameterInfo implements GenericUDAFParameterInfo {
    private final Plan plan;

    ParameterInfo(Plan plan) {
      this.plan = plan;
    }

    @Override
    public TypeInfo[] getParameters() {
      return Arrays.stream(plan.arguments.inspectors)
          .map(TypeInfoUtils::getTypeInfoFromObjectInspector)
          .toArray(TypeInfo[]::new);
    }

    @Override
    public ObjectInspector[] getParameterObjectInspectors() {
      return plan.arguments.inspectors.clone();
    }

    @Override
    public boolean isDistinct() {
      return plan.isDistinct;
    }

    @Override
    public boolean isWindowing() {
      return plan.isWindow;
    }

    @Override
    public boolean isAllColumns() {
      return plan.hasStar;
    }

    /** Hive 4 adds this to the interface. */
    public boolean respectNulls() {
      return true;
    }
  }
}
