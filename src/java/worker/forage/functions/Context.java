package forage.functions;

import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.exec.MapredContext;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.Reporter;

/**
 * What Hive keeps in a thread for its functions. The session's settings are slow to set up, so only
 * a function that names MapredContext or SessionState gets them.
 */
final class Context {
  /** The one that each thread entered last. */
  private static final ThreadLocal<Context> ENTERED = new ThreadLocal<>();

  private final ClassLoader loader;
  /** Names and values in turn. */
  private final List<String> settings;
  private JobConf job;
  private SessionState session;

  Context(ClassLoader loader, List<String> settings) {
    this.loader = loader;
    this.settings = settings;
  }

  /** `configure` is the function's method of that name. */
  void prepare(Object function, Consumer<MapredContext> configure) throws IOException {
    if (job == null && ClassFiles.mentions(function.getClass(), "MapredContext")) {
      job = filled(new JobConf());
    }
    if (session == null && ClassFiles.mentions(function.getClass(), "SessionState")) {
      try {
        session = new SessionState(filled(new HiveConf()));
      } catch (ClassCastException | LinkageError unavailable) {
        // Hive 3 can make none on Java 9 or later. The function finds null, as it does in a task.
      }
    }
    enter();
    if (job != null) {
      configure.accept(MapredContext.get());
    }
  }

  /** A call's requests may come to any thread. */
  void enter() {
    Context last = ENTERED.get();
    if (last != null && last != this) {
      last.leave();
    }
    ENTERED.set(this);
    Thread.currentThread().setContextClassLoader(loader);
    if (job != null) {
      MapredContext.init(true, job).setReporter(Reporter.NULL);
    }
    if (session != null) {
      SessionState.setCurrentSessionState(session);
    }
  }

  /** A later function must not find the settings of an earlier statement. */
  private void leave() {
    if (job != null) {
      MapredContext.close();
    }
    if (session != null) {
      SessionState.detachSession();
    }
  }

  private <T extends Configuration> T filled(T configuration) {
    configuration.setClassLoader(loader);
    for (int i = 0; i < settings.size(); i += 2) {
      configuration.set(settings.get(i), settings.get(i + 1));
    }
    configuration.set("hive.execution.engine", "mr"); // Another would need its own jars.
    return configuration;
  }
}
