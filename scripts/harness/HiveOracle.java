import java.io.PrintWriter;
import java.io.Reader;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.exec.FileSinkOperator.RecordWriter;
import org.apache.hadoop.hive.ql.io.HiveOutputFormat;
import org.apache.hadoop.hive.ql.plan.ExprNodeColumnDesc;
import org.apache.hadoop.hive.ql.plan.ExprNodeConstantDesc;
import org.apache.hadoop.hive.ql.plan.ExprNodeDesc;
import org.apache.hadoop.hive.ql.plan.ExprNodeGenericFuncDesc;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDFOPEqual;
import org.apache.hadoop.hive.serde2.ColumnProjectionUtils;
import org.apache.hadoop.hive.serde2.Deserializer;
import org.apache.hadoop.hive.serde2.SerDeUtils;
import org.apache.hadoop.hive.serde2.Serializer;
import org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.PrimitiveObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.StructField;
import org.apache.hadoop.hive.serde2.objectinspector.StructObjectInspector;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfo;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoFactory;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.InputFormat;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * Reads and writes tables with the SerDes and file formats of whichever Hive is on the class path.
 *
 * <p>Each argument is a file of a table's properties, as Hive gives them to a SerDe. With the
 * property oracle.rows, those lines of Hive's default text are written to the table. Otherwise its
 * rows go to FILE.out, as JSON. A failure goes there too, as a line that starts with "!".
 */
@SuppressWarnings("unchecked")
public class HiveOracle {
  private static final HiveConf DEFAULTS = new HiveConf();

  private final Properties table = new Properties();
  private final JobConf job = new JobConf(DEFAULTS);
  private final Deserializer serde;

  private HiveOracle(String file) throws Exception {
    try (Reader reader = Files.newBufferedReader(Paths.get(file))) {
      table.load(reader);
    }
    table.stringPropertyNames().forEach(name -> job.set(name, table.getProperty(name)));
    job.set("schema.evolution.columns", table.getProperty("columns"));
    job.set("schema.evolution.columns.types", table.getProperty("columns.types"));
    job.set("hive.exec.orc.split.strategy", "ETL"); // It skips stripes by their statistics.
    serde = initialized(instance("serialization.lib"), table);
  }

  public static void main(String[] files) throws Exception {
    for (String file : files) {
      try (PrintWriter out = new PrintWriter(file + ".out", "UTF-8")) {
        try {
          new HiveOracle(file).run(out);
        } catch (Exception failure) {
          failure.printStackTrace();
          out.println("!" + failure);
        }
      }
    }
    System.exit(0);
  }

  private void run(PrintWriter out) throws Exception {
    if (table.containsKey("oracle.rows")) {
      write(table.getProperty("oracle.rows").split("\n"));
      return;
    }
    StructObjectInspector inspector = (StructObjectInspector) serde.getObjectInspector();
    List<Integer> positions = new ArrayList<>();
    for (StructField field : inspector.getAllStructFieldRefs()) positions.add(positions.size());
    ColumnProjectionUtils.appendReadColumns(job, positions);
    job.set(ColumnProjectionUtils.READ_COLUMN_NAMES_CONF_STR, table.getProperty("columns"));

    List<ExprNodeGenericFuncDesc> lookups = new ArrayList<>();
    scan(
        job,
        row -> {
          out.println(SerDeUtils.getJSONString(row, inspector));
          if (table.containsKey("oracle.lookups")) addLookups(row, inspector, lookups);
        });
    for (ExprNodeGenericFuncDesc lookup : lookups) {
      JobConf filtered = new JobConf(job);
      filtered.set("hive.io.filter.expr.serialized", serialized(lookup));
      if (scan(filtered, row -> {}) == 0) out.println("!no row has " + lookup.getExprString());
    }
  }

  /** Conditions that the row meets, which Hive checks against a file's statistics. */
  private static void addLookups(
      Object row, StructObjectInspector inspector, List<ExprNodeGenericFuncDesc> lookups) {
    for (StructField field : inspector.getAllStructFieldRefs()) {
      Object value = inspector.getStructFieldData(row, field);
      ObjectInspector kind = field.getFieldObjectInspector();
      if (value == null || !(kind instanceof PrimitiveObjectInspector)) continue;
      PrimitiveObjectInspector scalar = (PrimitiveObjectInspector) kind;
      TypeInfo type = scalar.getTypeInfo();
      if (type.equals(TypeInfoFactory.binaryTypeInfo)) continue;
      List<ExprNodeDesc> sides = new ArrayList<>();
      sides.add(new ExprNodeColumnDesc(type, field.getFieldName(), "t", false));
      sides.add(
          new ExprNodeConstantDesc(type, scalar.getPrimitiveJavaObject(scalar.copyObject(value))));
      lookups.add(
          new ExprNodeGenericFuncDesc(
              TypeInfoFactory.booleanTypeInfo, new GenericUDFOPEqual(), sides));
    }
  }

  private int scan(JobConf conf, Consumer<Object> visit) throws Exception {
    int rows = 0;
    FileInputFormat.setInputPaths(conf, new Path(table.getProperty("location")));
    InputFormat<Object, Writable> format = instance("file.inputformat");
    for (InputSplit split : format.getSplits(conf, 1)) {
      RecordReader<Object, Writable> reader = format.getRecordReader(split, conf, Reporter.NULL);
      Object key = reader.createKey();
      for (Writable value = reader.createValue(); reader.next(key, value); rows++) {
        visit.accept(serde.deserialize(value));
      }
      reader.close();
    }
    return rows;
  }

  private void write(String[] lines) throws Exception {
    Properties columns = new Properties();
    columns.setProperty("columns", table.getProperty("columns"));
    columns.setProperty("columns.types", table.getProperty("columns.types"));
    Deserializer text = initialized(new LazySimpleSerDe(), columns);
    Serializer serializer = (Serializer) serde;
    HiveOutputFormat<?, ?> format = instance("file.outputformat");
    Path file = new Path(table.getProperty("location"), "000000_0");
    RecordWriter writer =
        format.getHiveRecordWriter(
            job, file, serializer.getSerializedClass(), false, table, Reporter.NULL);
    for (String line : lines) {
      Object row = text.deserialize(new Text(line));
      writer.write(serializer.serialize(row, text.getObjectInspector()));
    }
    writer.close(false);
  }

  private <T> T instance(String property) throws Exception {
    return (T) ReflectionUtils.newInstance(Class.forName(table.getProperty(property)), job);
  }

  /** Hive 4 has only the form that takes a partition's properties too. */
  private Deserializer initialized(Deserializer fresh, Properties properties) throws Exception {
    Class<?> type = fresh.getClass();
    try {
      type.getMethod("initialize", Configuration.class, Properties.class)
          .invoke(fresh, job, properties);
    } catch (NoSuchMethodException newer) {
      type.getMethod("initialize", Configuration.class, Properties.class, Properties.class)
          .invoke(fresh, job, properties, null);
    }
    return fresh;
  }

  /** Hive 2 moved the method to another class. */
  private static String serialized(ExprNodeGenericFuncDesc condition) throws Exception {
    for (String name : new String[] {"Utilities", "SerializationUtilities"}) {
      for (Method method : Class.forName("org.apache.hadoop.hive.ql.exec." + name).getMethods()) {
        if (method.getName().equals("serializeExpression")) {
          return (String) method.invoke(null, condition);
        }
      }
    }
    throw new NoSuchMethodException("serializeExpression");
  }
}
