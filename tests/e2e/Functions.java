import java.io.*;
import java.nio.file.*;
import java.util.*;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.ql.exec.*;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.apache.hadoop.hive.ql.udf.UDFType;
import org.apache.hadoop.hive.ql.udf.generic.*;
import org.apache.hadoop.hive.serde2.objectinspector.*;
import org.apache.hadoop.hive.serde2.objectinspector.primitive.*;
import org.apache.hadoop.io.*;

/** Users' functions, for test_java_*.py. */
public class Functions {
  static final ObjectInspector STRING = PrimitiveObjectInspectorFactory.javaStringObjectInspector;

  static StructObjectInspector columns(String... names) {
    return ObjectInspectorFactory.getStandardStructObjectInspector(
        Arrays.asList(names), Collections.nCopies(names.length, STRING));
  }

  @Description(name = "shout", value = "_FUNC_(s) - in capitals", extended = "Try _FUNC_('a')")
  public static class Shout extends UDF {
    public String evaluate(String text) {
      System.out.println("noise on stdout");
      return text == null ? null : text.toUpperCase() + "!";
    }
  }

  public static class Overloaded extends UDF {
    public String evaluate(int number) {
      return "int " + number;
    }

    public String evaluate(Double number) {
      return "double " + number;
    }

    public Text evaluate(Text first, String... rest) {
      return new Text(first + "+" + String.join("+", rest));
    }

    public Map<String, Integer> evaluate(List<String> words) {
      Map<String, Integer> lengths = new TreeMap<>();
      words.forEach(word -> lengths.put(word, word.length()));
      return lengths;
    }

    public HiveDecimal evaluate(HiveDecimal number, LongWritable times) {
      return number.multiply(HiveDecimal.create(times.get()));
    }
  }

  /** Fails on all but digits, and on NULL. */
  public static class Parse extends UDF {
    public long evaluate(String digits) {
      return Long.parseLong(digits);
    }
  }

  public static class Misbehave extends UDF {
    public Text evaluate(String how) throws Exception {
      if (how.equals("exit")) System.exit(3);
      if (how.equals("halt")) Runtime.getRuntime().halt(4);
      if (how.equals("recurse")) return evaluate(how);
      if (how.equals("bytes")) return new Text(new byte[] {-1});
      if (how.startsWith("/")) { // Hangs, once it has left its process's number there.
        String process = Paths.get("/proc/self").toRealPath().getFileName().toString();
        Files.move(Files.write(Paths.get(how + ".new"), process.getBytes()), Paths.get(how));
        Thread.sleep(600_000);
      }
      return new Text(how);
    }
  }

  public static class ReadFile extends UDF {
    public String evaluate(String name) throws IOException {
      return new String(Files.readAllBytes(Paths.get(name)), "UTF-8");
    }
  }

  @UDFType(stateful = true)
  public static class Sequence extends UDF {
    long count;

    public long evaluate() {
      return ++count;
    }
  }

  /** Counts on sorted rows without saying so, as was usual before Hive had windows. */
  public static class RankInKey extends UDF {
    String key;
    int rank;

    public int evaluate(String next) {
      rank = next.equals(key) ? rank + 1 : 1;
      key = next;
      return rank;
    }
  }

  public abstract static class Generic extends GenericUDF {
    public String getDisplayString(String[] children) {
      return getClass().getName();
    }
  }

  /** Gives its argument back, by way of plain Java objects. */
  public static class Echo extends Generic {
    ObjectInspector given;

    public ObjectInspector initialize(ObjectInspector[] arguments) throws UDFArgumentException {
      if (arguments.length != 1) throw new UDFArgumentLengthException("one argument, please");
      given = arguments[0];
      return ObjectInspectorUtils.getStandardObjectInspector(
          given, ObjectInspectorUtils.ObjectInspectorCopyOption.JAVA);
    }

    public Object evaluate(DeferredObject[] arguments) throws HiveException {
      return ObjectInspectorUtils.copyToStandardJavaObject(arguments[0].get(), given);
    }
  }

  /** Shows each argument as Hive's classes spell it, and marks the constants. */
  public static class Show extends Generic {
    ObjectInspector[] given;

    public ObjectInspector initialize(ObjectInspector[] arguments) {
      given = arguments;
      return STRING;
    }

    public Object evaluate(DeferredObject[] arguments) throws HiveException {
      StringJoiner shown = new StringJoiner(" ");
      for (int i = 0; i < given.length; i++) {
        shown.add(
            given[i] instanceof ConstantObjectInspector
                ? "=" + ((ConstantObjectInspector) given[i]).getWritableConstantValue()
                : "" + arguments[i].get());
      }
      return shown.toString();
    }
  }

  public static class Setting extends Generic {
    MapredContext context;

    public void configure(MapredContext given) {
      context = given;
    }

    public ObjectInspector initialize(ObjectInspector[] arguments) {
      return STRING;
    }

    public Object evaluate(DeferredObject[] arguments) throws HiveException {
      return context.getJobConf().get(arguments[0].get().toString());
    }
  }

  public static class SessionSetting extends UDF {
    public String evaluate(String name) {
      return SessionState.get().getConf().get(name);
    }
  }

  /** The worker cannot tell that it looks for the settings. */
  public static class HasContext extends UDF {
    public boolean evaluate() throws Exception {
      String name = String.join(".", "org.apache.hadoop.hive.ql.exec", "MapredContext");
      return Class.forName(name).getMethod("get").invoke(null) != null;
    }
  }

  public static class Words extends GenericUDTF {
    public StructObjectInspector initialize(ObjectInspector[] arguments) {
      return columns("word", "upper");
    }

    public void process(Object[] arguments) throws HiveException {
      if (arguments[0] == null) return;
      for (String word : arguments[0].toString().split(" ")) {
        forward(new String[] {word, word.toUpperCase()});
      }
    }

    public void close() {}
  }

  public static class CountAtEnd extends GenericUDTF {
    long count;

    public StructObjectInspector initialize(StructObjectInspector arguments) {
      return columns("total");
    }

    public void process(Object[] arguments) {
      count++;
    }

    public void close() throws HiveException {
      forward(Arrays.asList("" + count));
    }
  }

  public static class Concatenate extends UDAF {
    public static class Evaluator implements UDAFEvaluator {
      StringBuilder text = new StringBuilder();

      public void init() {
        text.setLength(0);
      }

      public boolean iterate(String value) {
        if ("bad".equals(value)) throw new IllegalStateException("not that one");
        return merge(value);
      }

      public String terminatePartial() {
        return terminate();
      }

      public boolean merge(String partial) {
        if (partial != null) text.append(partial);
        return true;
      }

      public String terminate() {
        return text.toString();
      }
    }
  }
}
