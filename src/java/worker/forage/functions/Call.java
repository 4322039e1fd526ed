package forage.functions;

import forage.worker.ColumnWriter;
import forage.worker.Input;
import forage.worker.Output;
import java.lang.reflect.Constructor;
import org.apache.hadoop.hive.ql.udf.UDFType;
import org.apache.hive.common.util.AnnotationUtils;

/** One instance of a function, for one list of arguments. One thread uses it at a time. */
abstract class Call {
  /** Past this, a reply leaves the remaining rows to the next request. */
  private static final long REPLY_BYTES_MAX = 16 << 20;

  /** What forage has said of the call. */
  static final class Plan {
    final String name;
    final Class<?> type;
    final Context context;
    final boolean isOuter;
    final boolean isDistinct;
    final boolean isWindow;
    final boolean hasStar;
    final boolean takesWholeGroups;
    final Arguments arguments;

    Plan(String name, Class<?> type, ClassLoader loader, Input request)
        throws ReflectiveOperationException {
      this.name = name;
      this.type = type;
      context = new Context(loader, request.readTexts());
      isOuter = request.readBoolean();
      isDistinct = request.readBoolean();
      isWindow = request.readBoolean();
      hasStar = request.readBoolean();
      takesWholeGroups = request.readBoolean();
      arguments = new Arguments(request);
    }

    Object newInstance() throws ReflectiveOperationException {
      Constructor<?> constructor = type.getDeclaredConstructor();
      constructor.setAccessible(true);
      return constructor.newInstance();
    }
  }

  final Plan plan;
  final Arguments arguments;
  /** A subclass's constructor sets it. */
  ColumnWriter results;

  Call(Plan plan) {
    this.plan = plan;
    arguments = plan.arguments;
  }

  /** Reads a batch, and adds to the results. */
  abstract void run(Input request) throws Exception;

  abstract void close() throws Exception;

  /** Whether the end of the input may give more rows. */
  boolean mayForwardOnClose() throws Exception {
    return false;
  }

  final boolean isStateful() {
    UDFType flags = AnnotationUtils.getAnnotation(plan.type, UDFType.class);
    return flags != null && flags.stateful();
  }

  final boolean isDeterministic() {
    UDFType flags = AnnotationUtils.getAnnotation(plan.type, UDFType.class);
    return flags == null || flags.deterministic() && !flags.stateful();
  }

  final boolean hasRoom() {
    return results.sizeInBytes() < REPLY_BYTES_MAX;
  }

  final void describe(Output reply) throws Exception {
    results.type.write(reply);
    reply.writeBoolean(isDeterministic());
    reply.writeBoolean(isStateful());
    reply.writeBoolean(mayForwardOnClose());
  }
}
