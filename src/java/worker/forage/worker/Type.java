package forage.worker;

import java.util.ArrayList;
import java.util.List;

/** The type of a column. */
public final class Type {
  /** In the order of kWireKinds in src/java/message.cc. */
  public enum Kind {
    VOID(0),
    BOOLEAN(1),
    BYTE(1),
    SHORT(2),
    INT(4),
    LONG(8),
    FLOAT(4),
    DOUBLE(8),
    DECIMAL(16),
    STRING(4),
    VARCHAR(4),
    CHAR(4),
    BINARY(4),
    DATE(4),
    TIMESTAMP(16),
    INTERVAL_YEAR_MONTH(4),
    INTERVAL_DAY_TIME(16),
    LIST(4),
    MAP(4),
    STRUCT(0);

    /** The bytes of one value, or of its end where values vary in size. */
    final int width;

    Kind(int width) {
      this.width = width;
    }

    boolean holdsBytes() {
      return this == STRING || this == VARCHAR || this == CHAR || this == BINARY;
    }
  }

  public final Kind kind;
  /** A decimal's precision, or the length of a char or varchar. */
  public final int size;
  public final int scale;
  /** An element, a key and a value, or the fields. Only fields have names that are not empty. */
  public final List<Type> children = new ArrayList<>();
  public final List<String> names = new ArrayList<>();

  public Type(Kind kind, int size, int scale) {
    this.kind = kind;
    this.size = size;
    this.scale = scale;
  }

  public Type(Kind kind) {
    this(kind, 0, 0);
  }

  /** Adds a child, and returns this type. */
  public Type with(String name, Type child) {
    names.add(name);
    children.add(child);
    return this;
  }

  public static Type read(Input input) {
    Type type = new Type(Kind.values()[input.readInt()], input.readInt(), input.readInt());
    for (int count = input.readInt(); count > 0; count--) {
      type.with(input.readText(), read(input));
    }
    return type;
  }

  public void write(Output output) {
    output.writeInt(kind.ordinal());
    output.writeInt(size);
    output.writeInt(scale);
    output.writeInt(children.size());
    for (int i = 0; i < children.size(); i++) {
      output.writeText(names.get(i));
      children.get(i).write(output);
    }
  }
}
