package forage.worker;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.StringJoiner;

/** A column where it lies in a request. */
public final class ColumnReader {
  static final long NANOS_PER_SECOND = 1_000_000_000L;
  private static final int SHOWN_LENGTH_MAX = 200;

  public final Type type;
  public final int size;
  public final ColumnReader[] children;
  /** The whole request. */
  public final byte[] bytes;
  private final int nullsAt;
  private final int valuesAt;
  private final int bytesAt;
  private final boolean isAscii;

  public ColumnReader(Type type, Input input) {
    this.type = type;
    bytes = input.bytes;
    size = input.readInt();
    nullsAt = input.skip(size);
    valuesAt = input.skip(size * type.kind.width);
    bytesAt = input.skip(type.kind.holdsBytes() ? begin(size) : 0);
    isAscii = type.kind.holdsBytes() && isAscii(bytes, bytesAt, begin(size));
    children = new ColumnReader[type.children.size()];
    for (int i = 0; i < children.length; i++) {
      children[i] = new ColumnReader(type.children.get(i), input);
    }
  }

  public static boolean isAscii(byte[] bytes, int offset, int length) {
    ByteBuffer words = ByteBuffer.wrap(bytes);
    long bits = 0;
    int at = offset;
    for (; at <= offset + length - Long.BYTES; at += Long.BYTES) {
      bits |= words.getLong(at);
    }
    for (; at < offset + length; at++) {
      bits |= bytes[at];
    }
    return (bits & 0x8080808080808080L) == 0;
  }

  public boolean isNull(int row) {
    return bytes[nullsAt + row] != 0;
  }

  public byte getByte(int row) {
    return bytes[valuesAt + row];
  }

  public short getShort(int row) {
    return (short) (bytes[valuesAt + 2 * row] & 0xff | bytes[valuesAt + 2 * row + 1] << 8);
  }

  public int getInt(int row) {
    return Input.intAt(bytes, valuesAt + 4 * row);
  }

  public long getLong(int row) {
    return getInt(2 * row) & 0xffffffffL | (long) getInt(2 * row + 1) << 32;
  }

  public float getFloat(int row) {
    return Float.intBitsToFloat(getInt(row));
  }

  public double getDouble(int row) {
    return Double.longBitsToDouble(getLong(row));
  }

  public BigDecimal getDecimal(int row) {
    return isNarrow(row)
        ? BigDecimal.valueOf(getLong(2 * row), type.scale)
        : new BigDecimal(getWide(row), type.scale);
  }

  /** A day-time interval, or a timestamp's time since 1970. */
  public Duration getDuration(int row) {
    if (isNarrow(row)) {
      return Duration.ofNanos(getLong(2 * row));
    }
    BigInteger[] parts = getWide(row).divideAndRemainder(BigInteger.valueOf(NANOS_PER_SECOND));
    return Duration.ofSeconds(parts[0].longValue(), parts[1].longValue());
  }

  public LocalDate getDate(int row) {
    return LocalDate.ofEpochDay(getInt(row));
  }

  public LocalDateTime getTimestamp(int row) {
    Duration time = getDuration(row);
    return LocalDateTime.ofEpochSecond(time.getSeconds(), time.getNano(), ZoneOffset.UTC);
  }

  public String getString(int row) {
    int begin = begin(row);
    int length = getInt(row) - begin;
    // The first only copies, where the second would have to decode.
    return isAscii
        ? new String(bytes, 0, bytesAt + begin, length)
        : new String(bytes, bytesAt + begin, length, StandardCharsets.UTF_8);
  }

  /** Where a text or binary value starts in `bytes`. */
  public int offset(int row) {
    return bytesAt + begin(row);
  }

  /** The first of the children's rows that belong to a list or a map. */
  public int begin(int row) {
    return row == 0 ? 0 : getInt(row - 1);
  }

  /** In bytes or in elements. */
  public int length(int row) {
    return getInt(row) - begin(row);
  }

  /** The value for a message, cut when it is long. */
  public String show(int row) {
    String text = isNull(row) ? "NULL" : spell(row);
    return text.length() > SHOWN_LENGTH_MAX ? text.substring(0, SHOWN_LENGTH_MAX) + "..." : text;
  }

  private boolean isNarrow(int row) {
    return getLong(2 * row + 1) == getLong(2 * row) >> 63;
  }

  private BigInteger getWide(int row) {
    return new BigInteger(
        ByteBuffer.allocate(16).putLong(getLong(2 * row + 1)).putLong(getLong(2 * row)).array());
  }

  private String spell(int row) {
    switch (type.kind) {
      case BOOLEAN:
        return String.valueOf(getByte(row) != 0);
      case BYTE:
        return String.valueOf(getByte(row));
      case SHORT:
        return String.valueOf(getShort(row));
      case INT:
        return String.valueOf(getInt(row));
      case LONG:
        return String.valueOf(getLong(row));
      case FLOAT:
        return String.valueOf(getFloat(row));
      case DOUBLE:
        return String.valueOf(getDouble(row));
      case DECIMAL:
        return getDecimal(row).toPlainString();
      case BINARY:
        return length(row) + " bytes";
      case DATE:
        return getDate(row).toString();
      case TIMESTAMP:
        return getTimestamp(row).toString().replace('T', ' ');
      case INTERVAL_YEAR_MONTH:
        return getInt(row) + " months";
      case INTERVAL_DAY_TIME:
        return getDuration(row).toString();
      case STRUCT:
        return "{" + showMembers(row, ", ") + "}";
      case LIST:
      case MAP:
        StringJoiner elements = new StringJoiner(", ", "[", "]");
        for (int i = 0; i < length(row) && elements.length() <= SHOWN_LENGTH_MAX; i++) {
          elements.add(showMembers(begin(row) + i, ": "));
        }
        return elements.toString();
      default:
        return "'" + getString(row) + "'";
    }
  }

  private String showMembers(int row, String separator) {
    StringJoiner members = new StringJoiner(separator);
    for (ColumnReader child : children) {
      members.add(child.show(row));
    }
    return members.toString();
  }
}
