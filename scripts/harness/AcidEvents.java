import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.ql.io.AcidOutputFormat;
import org.apache.hadoop.hive.ql.io.BucketCodec;
import org.apache.hadoop.hive.ql.io.RecordUpdater;
import org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;
import org.apache.hadoop.hive.serde2.typeinfo.TypeInfoUtils;

/**
 * Writes to the folder of a transactional table of one INT column, through the class that Hive's
 * streaming ingest uses. Writes 2 to 4 add a row each to one file, which is never closed. Writes 5
 * and 6 each delete a row of write 1.
 */
public class AcidEvents {
  static AcidOutputFormat.Options options(long first, long last, String type) throws Exception {
    Configuration conf = new Configuration();
    Properties table = new Properties();
    table.setProperty("transactional", "true");
    table.setProperty("transactional_properties", "default");
    ObjectInspector row =
        TypeInfoUtils.getStandardJavaObjectInspectorFromTypeInfo(
            TypeInfoUtils.getTypeInfoFromTypeString(type));
    // The file system with checksums would not flush.
    return new AcidOutputFormat.Options(conf)
        .filesystem(FileSystem.getLocal(conf).getRaw())
        .tableProperties(table)
        .inspector(row)
        .bucket(0)
        .minimumWriteId(first)
        .maximumWriteId(last);
  }

  public static void main(String[] arguments) throws Exception {
    Path folder = new Path(arguments[0]);
    OrcOutputFormat format = new OrcOutputFormat();
    RecordUpdater stream =
        format.getRecordUpdater(folder, options(2, 4, "struct<id:int>").statementId(-1));
    for (int write = 2; write <= 4; write++) {
      stream.insert(write, Arrays.asList(write * 100));
      stream.flush();
    }
    for (long write = 5; write <= 6; write++) {
      String type = "struct<row:struct<writeid:bigint,bucketid:int,rowid:bigint>,id:int>";
      AcidOutputFormat.Options options = options(write, write, type).recordIdColumn(0);
      List<Object> id = Arrays.asList(1L, BucketCodec.V1.encode(options), write - 5);
      RecordUpdater deletes = format.getRecordUpdater(folder, options);
      deletes.delete(write, Arrays.asList(id, 0));
      deletes.close(false);
    }
    Runtime.getRuntime().halt(0);
  }
}
