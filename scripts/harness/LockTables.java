import java.nio.file.Files;
import java.nio.file.Paths;
import java.sql.Connection;
import java.sql.DriverManager;
import org.apache.hadoop.conf.Configuration;

/** Gives a new Derby Metastore the tables that its locks need. Hive 4 has a script for it. */
public class LockTables {
  public static void main(String[] arguments) throws Exception {
    if (arguments.length > 1) {
      runScript(arguments[1]);
    } else {
      prepare(arguments[0]);
    }
    System.exit(0);
  }

  static void runScript(String file) throws Exception {
    Connection derby = DriverManager.getConnection("jdbc:derby:derby;create=true");
    String script = new String(Files.readAllBytes(Paths.get(file)), "UTF-8");
    for (String statement : script.replaceAll("--.*", "").split(";")) {
      if (!statement.trim().isEmpty()) derby.createStatement().execute(statement);
    }
  }

  static void prepare(String version) throws Exception {
    Class<?> tool = Class.forName("org.apache.hadoop.hive.metastore.txn.TxnDbUtil");
    if (version.equals("2.3")) {
      Class<?> settings = Class.forName("org.apache.hadoop.hive.conf.HiveConf");
      tool.getMethod("prepDb", settings).invoke(null, settings.getConstructor().newInstance());
    } else {
      Class<?> settings = Class.forName("org.apache.hadoop.hive.metastore.conf.MetastoreConf");
      Object conf = settings.getMethod("newMetastoreConf").invoke(null);
      tool.getMethod("prepDb", Configuration.class).invoke(null, conf);
    }
  }
}
