package forage.worker;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;

/** Builds a column of a reply. Each row takes one call of a method that starts with "add". */
public final class ColumnWriter {
  private static final int YEAR_MAX = 9999;

  public final Type type;
  public final ColumnWriter[] children;
  private Output nulls = new Output();
  private Output values = new Output();
  private Output bytes = new Output();

  public ColumnWriter(Type type) {
    this.type = type;
    children = new ColumnWriter[type.children.size()];
    for (int i = 0; i < children.length; i++) {
      children[i] = new ColumnWriter(type.children.get(i));
    }
  }

  public int size() {
    return nulls.size;
  }

  public long sizeInBytes() {
    long total = nulls.size + values.size + bytes.size;
    for (ColumnWriter child : children) {
      total += child.sizeInBytes();
    }
    return total;
  }

  public boolean endsWithNull() {
    return nulls.bytes[nulls.size - 1] != 0;
  }

  public void addNull() {
    nulls.writeByte(1);
    values.writeNumber(end(), type.kind.width);
    if (type.kind == Type.Kind.STRUCT) {
      for (ColumnWriter field : children) {
        field.addNull();
      }
    }
  }

  /** A boolean, an integer of any width, months, or the bits of a float or a double. */
  public void addNumber(long value) {
    nulls.writeByte(0);
    values.writeNumber(value, type.kind.width);
  }

  /** Rounds it to the column's scale. One that has too many digits becomes NULL. */
  public void addDecimal(BigDecimal value) {
    BigDecimal rounded = value.setScale(type.scale, RoundingMode.HALF_UP);
    if (rounded.precision() > type.size) {
      addNull();
    } else {
      addWide(rounded.unscaledValue());
    }
  }

  public void addDuration(long seconds, int nanos) {
    addWide(
        BigInteger.valueOf(seconds)
            .multiply(BigInteger.valueOf(ColumnReader.NANOS_PER_SECOND))
            .add(BigInteger.valueOf(nanos)));
  }

  public void addDate(LocalDate date) {
    checkYear(date.getYear());
    addNumber(date.toEpochDay());
  }

  public void addTimestamp(LocalDateTime time) {
    checkYear(time.getYear());
    addDuration(time.toEpochSecond(ZoneOffset.UTC), time.getNano());
  }

  public void addBytes(byte[] from, int length) {
    bytes.writeBytes(from, length);
    endBytes();
  }

  public void addString(String text) {
    bytes.writeUtf8(text);
    endBytes();
  }

  /** Ends a list, a map or a struct, whose members have been added to the children. */
  public void addNested() {
    addNumber(end());
  }

  /** Writes the rows, and leaves the column empty. */
  public void moveTo(Output reply) {
    reply.writeInt(size());
    nulls = nulls.moveTo(reply);
    values = values.moveTo(reply);
    bytes = bytes.moveTo(reply);
    for (ColumnWriter child : children) {
      child.moveTo(reply);
    }
  }

  private void endBytes() {
    nulls.writeByte(0);
    values.writeInt(bytes.size);
  }

  private int end() {
    return children.length == 0 ? bytes.size : children[0].size();
  }

  private void addWide(BigInteger value) {
    nulls.writeByte(0);
    values.writeNumber(value.longValue(), 8);
    values.writeNumber(value.shiftRight(64).longValue(), 8);
  }

  private static void checkYear(int year) {
    if (year < 0 || year > YEAR_MAX) {
      throw new Failure("the result lies in the year " + year + ", outside 0 to " + YEAR_MAX, "");
    }
  }
}
