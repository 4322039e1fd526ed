package forage.functions;

import forage.worker.Failure;
import forage.worker.Input;
import forage.worker.Output;
import forage.worker.Service;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.hadoop.hive.ql.exec.Description;
import org.apache.hadoop.hive.ql.exec.UDAF;
import org.apache.hadoop.hive.ql.exec.UDF;
import org.apache.hadoop.hive.ql.exec.UDFArgumentException;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDAFResolver;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDTF;
import org.apache.hive.common.util.AnnotationUtils;

/** Runs Hive's functions. */
public final class FunctionService implements Service {
  /** As JavaRequest in src/engine/java/runtime.h, which says what each takes and gives. */
  private enum Request {
    INSPECT,
    DESCRIBE,
    OPEN,
    RUN,
    CLOSE
  }

  /** As kJavaKinds in src/engine/java/function.cc. */
  private enum Kind {
    SCALAR,
    TABLE,
    AGGREGATE
  }

  private final Map<String, ClassLoader> loaders = new ConcurrentHashMap<>();
  private final Map<Integer, Call> calls = new ConcurrentHashMap<>();
  private final AtomicInteger lastCall = new AtomicInteger();
  private final Map<Thread, Supplier<String>> activities = new ConcurrentHashMap<>();

  public FunctionService() throws IOException {
    // Java would keep serving the old content of a jar that has been built again.
    new File("/").toURI().toURL().openConnection().setDefaultUseCaches(false);
  }

  @Override
  public String activityOf(Thread thread) {
    return activities.getOrDefault(thread, () -> "").get();
  }

  @Override
  public void serve(Input request, Output reply) throws Exception {
    activities.remove(Thread.currentThread());
    Request kind = Request.values()[request.readInt()];
    if (kind == Request.RUN) {
      run(calls.get(request.readInt()), request, reply);
    } else if (kind == Request.CLOSE) {
      Call call = calls.remove(request.readInt());
      call.plan.context.enter();
      call.close();
    } else {
      load(kind, request, reply);
    }
  }

  private void load(Request kind, Input request, Output reply) throws Exception {
    String name = request.readText();
    activities.put(Thread.currentThread(), () -> "cannot load the function " + name + ": ");
    String className = request.readText();
    ClassLoader loader = loaderOf(request.readTexts());
    Thread.currentThread().setContextClassLoader(loader);
    Class<?> type = findClass(className, loader);
    if (kind == Request.INSPECT) {
      reply.writeInt(kindOf(type).ordinal());
      Description description = AnnotationUtils.getAnnotation(type, Description.class);
      reply.writeText(description == null ? "" : description.value());
      reply.writeText(description == null ? "" : description.extended());
      return;
    }
    Call call;
    try {
      call = start(new Call.Plan(name, type, loader, request));
    } catch (UDFArgumentException refusal) {
      if (refusal.getCause() != null || refusal.getMessage() == null) {
        throw refusal;
      }
      throw new Failure(refusal.getMessage().replace("_FUNC_", name).trim(), "");
    }
    if (kind == Request.DESCRIBE) {
      call.describe(reply);
      return;
    }
    int number = lastCall.incrementAndGet();
    calls.put(number, call);
    reply.writeInt(number);
  }

  private Call start(Call.Plan plan) throws Exception {
    noteActivity(plan);
    switch (kindOf(plan.type)) {
      case SCALAR:
        return new ScalarCall(plan);
      case TABLE:
        return new TableCall(plan);
      default:
        return plan.takesWholeGroups ? new AggregateCall(plan) : new PartialAggregateCall(plan);
    }
  }

  private void run(Call call, Input request, Output reply) throws Exception {
    noteActivity(call.plan);
    call.plan.context.enter();
    call.run(request);
    call.arguments.leaveRow();
    call.results.moveTo(reply);
  }

  private void noteActivity(Call.Plan plan) {
    activities.put(Thread.currentThread(), () -> plan.name + plan.arguments.show() + " failed: ");
  }

  /** The same jars give the same loader, so a function's static fields last for the session. */
  private ClassLoader loaderOf(List<String> jars) throws IOException {
    List<URL> urls = new ArrayList<>();
    StringBuilder key = new StringBuilder();
    for (String jar : jars) {
      File file = new File(jar);
      urls.add(file.toURI().toURL());
      key.append(jar).append(' ').append(file.lastModified()).append(' ').append(file.length());
    }
    return loaders.computeIfAbsent(
        key.toString(), unused -> new URLClassLoader(urls.toArray(new URL[0])));
  }

  private static Class<?> findClass(String name, ClassLoader loader) {
    try {
      return Class.forName(name, true, loader);
    } catch (ClassNotFoundException missing) {
      throw new Failure("there is no class " + name, "give its jar with ADD JAR or USING JAR");
    }
  }

  private static Kind kindOf(Class<?> type) {
    if (UDF.class.isAssignableFrom(type) || GenericUDF.class.isAssignableFrom(type)) {
      return Kind.SCALAR;
    }
    if (GenericUDTF.class.isAssignableFrom(type)) {
      return Kind.TABLE;
    }
    if (UDAF.class.isAssignableFrom(type) || GenericUDAFResolver.class.isAssignableFrom(type)) {
      return Kind.AGGREGATE;
    }
    throw new Failure(
        type.getName() + " is not supported as a function",
        "name a UDF, GenericUDF, GenericUDTF, UDAF or GenericUDAFResolver");
  }
}
