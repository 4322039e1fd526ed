import org.apache.hadoop.hive.ql.exec.UDF;

/** A simple function of the kind that most warehouses have. */
public class MaskAddress extends UDF {
  public String evaluate(String address) {
    return address == null ? null : address.substring(0, address.lastIndexOf('.') + 1) + "*";
  }
}
