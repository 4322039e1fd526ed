package forage.functions;

import forage.worker.ColumnWriter;
import forage.worker.Input;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.hadoop.hive.ql.exec.DefaultUDFMethodResolver;
import org.apache.hadoop.hive.ql.exec.UDF;
import org.apache.hadoop.hive.ql.exec.UDFArgumentException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF.DeferredObject;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDFUtils.ConversionHelper;
import org.apache.hadoop.hive.serde2.objectinspector.ConstantObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspectorFactory.ObjectInspectorOptions;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;
import org.apache.hadoop.io.Writable;

/** A UDF or a GenericUDF. A request is a count of rows and the arguments' columns. */
final class ScalarCall extends Call {
  private static final int ROWS_BETWEEN_CHECKS = 16;

  private final Object function;
  private final Encoder encoder;
  /** Gives the result for the present row. */
  private Callable<Object> evaluate;

  ScalarCall(Plan plan) throws Exception {
    super(plan);
    function = plan.newInstance();
    ObjectInspector result =
        function instanceof UDF ? startPlain((UDF) function) : startGeneric((GenericUDF) function);
    results = new ColumnWriter(Encoder.typeOf(result));
    encoder = new Encoder(result, results);
  }

  private ObjectInspector startPlain(UDF udf) throws Exception {
    plan.context.prepare(udf, context -> {});
    List<TypeInfo> types = new ArrayList<>();
    for (ObjectInspector inspector : arguments.inspectors) {
      types.add(TypeInfoUtils.getTypeInfoFromObjectInspector(inspector));
    }
    Method method = findMethod(udf, types);
    method.setAccessible(true);
    // An argument that is made in the method's own form needs no conversion.
    Class<?>[] parameters = method.getParameterTypes();
    for (int i = 0; i < types.size(); i++) {
      Class<?> parameter = parameters[Math.min(i, parameters.length - 1)];
      if (!Writable.class.isAssignableFrom(
          parameter.isArray() ? parameter.getComponentType() : parameter)) {
        arguments.makePlain(i);
      }
    }
    ConversionHelper conversion = new ConversionHelper(method, arguments.inspectors);
    evaluate = () -> method.invoke(udf, conversion.convertIfNecessary(arguments.values()));
    return ObjectInspectorFactory.getReflectionObjectInspector(
        method.getGenericReturnType(), ObjectInspectorOptions.JAVA);
  }

  /** Hive's resolver loads all its built-in functions, which is slow, so plain cases skip it. */
  private static Method findMethod(UDF udf, List<TypeInfo> types) throws UDFArgumentException {
    List<Method> exact = new ArrayList<>();
    for (Method method : udf.getClass().getMethods()) {
      if (method.getName().equals("evaluate")
          && udf.getResolver().getClass() == DefaultUDFMethodResolver.class
          && types.equals(TypeInfoUtils.getParameterTypeInfos(method, types.size()))) {
        exact.add(method);
      }
    }
    return exact.size() == 1 ? exact.get(0) : udf.getResolver().getEvalMethod(types);
  }

  private ObjectInspector startGeneric(GenericUDF udf) throws Exception {
    plan.context.prepare(udf, udf::configure);
    ObjectInspector result = udf.initialize(arguments.inspectors.clone());
    DeferredObject[] deferred = new DeferredObject[arguments.inspectors.length];
    for (int i = 0; i < deferred.length; i++) {
      deferred[i] = new Argument(i);
    }
    if (result instanceof ConstantObjectInspector && isDeterministic()) {
      evaluate = ((ConstantObjectInspector) result)::getWritableConstantValue;
    } else {
      evaluate = () -> udf.evaluate(deferred);
    }
    return result;
  }

  @Override
  void run(Input request) throws Exception {
    int count = request.readInt();
    arguments.read(request);
    for (int row = 0; row < count && hasRoom(); ) {
      for (int end = Math.min(count, row + ROWS_BETWEEN_CHECKS); row < end; row++) {
        runRow(row);
      }
    }
  }

  private void runRow(int row) throws Exception {
    arguments.moveTo(row);
    encoder.encode(evaluate.call());
  }

  @Override
  void close() throws IOException {
    if (function instanceof GenericUDF) {
      ((GenericUDF) function).close();
    }
  }

  private final class Argument implements DeferredObject {
    private final int index;

    Argument(int index) {
      this.index = index;
    }

    @Override
    public void prepare(int version) {}

    @Override
    public Object get() {
      return arguments.values()[index];
    }
  }
}
