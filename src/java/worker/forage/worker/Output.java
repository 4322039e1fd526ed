package forage.worker;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Growing bytes, in the form that src/java/message.h describes. */
public final class Output {
  private static final int SIZE_MAX = 1 << 30;

  byte[] bytes = new byte[64];
  int size;

  /** Makes room at the end, and returns where it starts. */
  private int extend(int count) {
    if (count > bytes.length - size) {
      if (count > SIZE_MAX - size) {
        throw new Failure("the result is larger than 1 GB", "");
      }
      bytes = Arrays.copyOf(bytes, (int) Math.min(SIZE_MAX, 2L * (size + count)));
    }
    size += count;
    return size - count;
  }

  /** Writes the low `width` bytes, and zeros after the eighth. */
  void writeNumber(long value, int width) {
    int at = extend(width);
    for (int i = 0; i < width; i++, value >>>= 8) {
      bytes[at + i] = (byte) value;
    }
  }

  void writeBytes(byte[] from, int length) {
    int at = extend(length);
    System.arraycopy(from, 0, bytes, at, length);
  }

  public void writeInt(int value) {
    writeNumber(value, 4);
  }

  public void writeBoolean(boolean value) {
    writeInt(value ? 1 : 0);
  }

  public void writeText(String text) {
    byte[] encoded = text.getBytes(StandardCharsets.UTF_8);
    writeInt(encoded.length);
    writeBytes(encoded, encoded.length);
  }
}
