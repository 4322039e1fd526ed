import org.apache.hadoop.conf.Configuration;

/** Gives a new Derby Metastore of Hive 2.3 or 3 the tables that its locks need. */
public class LockTables {
  public static void main(String[] arguments) throws Exception {
    Class<?> tool = Class.forName("org.apache.hadoop.hive.metastore.txn.TxnDbUtil");
    if (arguments[0].equals("2.3")) {
      Class<?> settings = Class.forName("org.apache.hadoop.hive.conf.HiveConf");
      tool.getMethod("prepDb", settings).invoke(null, settings.getConstructor().newInstance());
    } else {
      Class<?> settings = Class.forName("org.apache.hadoop.hive.metastore.conf.MetastoreConf");
      Object conf = settings.getMethod("newMetastoreConf").invoke(null);
      tool.getMethod("prepDb", Configuration.class).invoke(null, conf);
    }
    System.exit(0);
  }
}
