package forage.functions;

import forage.worker.ColumnReader;
import forage.worker.ColumnWriter;
import forage.worker.Input;
import forage.worker.Type;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFEvaluator.Mode;
import org.apache.hadoop.hive.serde2.ByteStream;
import org.apache.hadoop.hive.serde2.SerDeException;
import org.apache.hadoop.hive.serde2.lazy.ByteArrayRef;
import org.apache.hadoop.hive.serde2.lazybinary.LazyBinaryFactory;
import org.apache.hadoop.hive.serde2.lazybinary.LazyBinaryObject;
import org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe;
import org.apache.hadoop.hive.serde2.lazybinary.LazyBinaryUtils;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;

/**
 * An aggregate that takes rows as they come, in Hive's modes PARTIAL1 and FINAL. forage numbers the
 * parts of its groups from 1. A request is a step, a column of such numbers, and what the step
 * takes.
 */
final class PartialAggregateCall extends Call {
  /** As AggregateStep in src/engine/java/aggregate.cc. */
  private enum Step {
    /** Takes the arguments' columns. */
    ITERATE,
    /** Takes a column of parts that belong to the same groups. */
    JOIN,
    /** Gives each group's result. Part 0 stands for a group with no rows. */
    TERMINATE
  }

  private static final Type NUMBER = new Type(Type.Kind.INT);

  private static final class Part {
    final GenericUDAFEvaluator.AggregationBuffer buffer;
    Part next;
    Part last = this;

    Part(GenericUDAFEvaluator.AggregationBuffer buffer) {
      this.buffer = buffer;
    }
  }

  private final GenericUDAFEvaluator mapper;
  private final GenericUDAFEvaluator reducer;
  private final ObjectInspector partialInspector;
  private final ObjectInspector mergedInspector;
  private final Encoder encoder;
  private final List<Part> parts = new ArrayList<>();

  PartialAggregateCall(Plan plan) throws Exception {
    super(plan);
    mapper = AggregateCall.newEvaluator(plan);
    reducer = AggregateCall.newEvaluator(plan);
    partialInspector = mapper.init(Mode.PARTIAL1, arguments.inspectors.clone());
    mergedInspector =
        LazyBinaryUtils.getLazyBinaryObjectInspectorFromTypeInfo(
            TypeInfoUtils.getTypeInfoFromObjectInspector(partialInspector));
    ObjectInspector result = reducer.init(Mode.FINAL, new ObjectInspector[] {mergedInspector});
    results = new ColumnWriter(Encoder.typeOf(result));
    encoder = new Encoder(result, results);
  }

  @Override
  void run(Input request) throws Exception {
    Step step = Step.values()[request.readInt()];
    ColumnReader numbers = new ColumnReader(NUMBER, request);
    if (step == Step.ITERATE) {
      arguments.read(request);
      for (int row = 0; row < numbers.size; row++) {
        mapper.iterate(part(numbers.getInt(row)).buffer, arguments.moveTo(row));
      }
    } else if (step == Step.JOIN) {
      ColumnReader others = new ColumnReader(NUMBER, request);
      for (int row = 0; row < numbers.size; row++) {
        Part first = part(numbers.getInt(row));
        first.last.next = part(others.getInt(row));
        first.last = first.last.next.last;
      }
    } else {
      for (int row = 0; row < numbers.size && hasRoom(); row++) {
        encoder.encode(terminate(part(numbers.getInt(row))));
      }
    }
  }

  @Override
  void close() throws Exception {
    mapper.close();
    reducer.close();
  }

  private Part part(int number) throws HiveException {
    while (parts.size() <= number) {
      parts.add(null);
    }
    if (number == 0 || parts.get(number) == null) {
      parts.set(number, new Part(mapper.getNewAggregationBuffer()));
    }
    return parts.get(number);
  }

  private Object terminate(Part first) throws HiveException, SerDeException {
    GenericUDAFEvaluator.AggregationBuffer total = reducer.getNewAggregationBuffer();
    for (Part part = first; part != null; part = part.next) {
      reducer.merge(total, shuffled(mapper.terminatePartial(part.buffer)));
    }
    return reducer.terminate(total);
  }

  /** In the form that a reducer gets, since many functions cast it to that. */
  private Object shuffled(Object partial) throws SerDeException {
    if (partial == null) {
      return null;
    }
    ByteStream.Output bytes = new ByteStream.Output();
    LazyBinarySerDe.serialize(
        bytes, partial, partialInspector, true, new LazyBinarySerDe.BooleanRef(true));
    ByteArrayRef reference = new ByteArrayRef();
    reference.setData(bytes.getData());
    LazyBinaryObject<?> object = LazyBinaryFactory.createLazyBinaryObject(mergedInspector);
    object.init(reference, 0, bytes.getLength());
    return object.getObject();
  }
}
