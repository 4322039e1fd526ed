// Reads a number of changes with Debezium's embedded engine, and discards them.
//
//   DebeziumDrain PORT DATABASE FILE POSITION CHANGES FOLDER

import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import java.io.FileOutputStream;
import java.io.ObjectOutputStream;
import java.util.HashMap;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;

public class DebeziumDrain {
  public static void main(String[] arguments) throws Exception {
    long start = System.nanoTime();
    String offsets = arguments[5] + "/debezium-offsets";
    HashMap<byte[], byte[]> stored = new HashMap<>();
    stored.put(
        "[\"drain\",{\"server\":\"drain\"}]".getBytes(),
        String.format("{\"file\":\"%s\",\"pos\":%s}", arguments[2], arguments[3]).getBytes());
    try (ObjectOutputStream out = new ObjectOutputStream(new FileOutputStream(offsets))) {
      out.writeObject(stored);
    }

    Properties settings = new Properties();
    settings.put("name", "drain");
    settings.put("topic.prefix", "drain");
    settings.put("connector.class", "io.debezium.connector.mysql.MySqlConnector");
    settings.put("database.hostname", "127.0.0.1");
    settings.put("database.port", arguments[0]);
    settings.put("database.user", "root");
    settings.put("database.password", "");
    settings.put("database.server.id", "5400");
    settings.put("database.include.list", arguments[1]);
    settings.put("snapshot.mode", "recovery"); // It reads only the definitions, and then the log.
    settings.put("offset.storage.file.filename", offsets);
    settings.put("schema.history.internal", "io.debezium.relational.history.MemorySchemaHistory");
    settings.put("include.schema.changes", "false");
    settings.put("tombstones.on.delete", "false");

    AtomicLong left = new AtomicLong(Long.parseLong(arguments[4]));
    DebeziumEngine.create(Connect.class)
        .using(settings)
        .using((succeeded, message, error) -> fail(message))
        .notifying(
            (records, committer) -> {
              if (left.addAndGet(-records.size()) > 0) return;
              System.out.println((System.nanoTime() - start) / 1e9);
              Runtime.getRuntime().halt(0);
            })
        .build()
        .run();
  }

  private static void fail(String message) {
    System.err.println(message);
    Runtime.getRuntime().halt(1);
  }
}
