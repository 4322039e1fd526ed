// Has Flink CDC upsert a table's changes into Iceberg, and prints the seconds from the start of its
// job until they are committed.
//
//   FlinkUpserts PORT DATABASE FILE POSITION INSERTS-AND-UPDATES FOLDER

import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.hadoop.HadoopTables;

public class FlinkUpserts {
  private static final String COLUMNS =
      "(id BIGINT, customer INT, status STRING, amount DECIMAL(10, 2), quantity INT, note STRING,"
          + " created TIMESTAMP(0), updated TIMESTAMP(0), PRIMARY KEY (id) NOT ENFORCED)";

  public static void main(String[] arguments) throws Exception {
    String folder = arguments[5] + "/flink";
    Configuration settings = new Configuration();
    settings.setString("execution.checkpointing.interval", "2s");
    settings.setString("restart-strategy.type", "none");
    settings.setString("rest.bind-address", "127.0.0.1");
    settings.setString("jobmanager.bind-host", "127.0.0.1");
    settings.setString("taskmanager.bind-host", "127.0.0.1");
    TableEnvironment flink = TableEnvironment.create(settings);
    flink.executeSql(
        """
        CREATE TABLE source %s WITH ('connector' = 'mysql-cdc', 'hostname' = '127.0.0.1',
          'port' = '%s', 'username' = 'root', 'password' = '', 'database-name' = '%s',
          'table-name' = 'orders', 'scan.startup.mode' = 'specific-offset',
          'scan.startup.specific-offset.file' = '%s', 'scan.startup.specific-offset.pos' = '%s')"""
            .formatted(COLUMNS, arguments[0], arguments[1], arguments[2], arguments[3]));
    flink.executeSql(
        "CREATE CATALOG lake WITH ('type' = 'iceberg', 'catalog-type' = 'hadoop', 'warehouse' = '%s')"
            .formatted(folder));
    flink.executeSql("CREATE DATABASE lake.ods");
    flink.executeSql(
        "CREATE TABLE lake.ods.orders " + COLUMNS + " WITH ('write.upsert.enabled' = 'true')");
    var job = flink.executeSql("INSERT INTO lake.ods.orders SELECT * FROM source").getJobClient();

    long start = System.nanoTime();
    Table table = new HadoopTables().load(folder + "/ods/orders");
    while (committedRows(table) < Long.parseLong(arguments[4])) {
      if (job.orElseThrow().getJobStatus().get().isTerminalState()) {
        job.get().getJobExecutionResult().get();
      }
      Thread.sleep(100);
    }
    System.out.println((System.nanoTime() - start) / 1e9);
    Runtime.getRuntime().halt(0);
  }

  private static long committedRows(Table table) {
    table.refresh();
    Snapshot snapshot = table.currentSnapshot();
    return snapshot == null ? 0 : Long.parseLong(snapshot.summary().get("total-records"));
  }
}
