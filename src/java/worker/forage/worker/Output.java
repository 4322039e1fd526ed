package forage.worker;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Growing bytes, in the form that src/java/message.h describes. */
public final class Output {
  private static final int SIZE_MAX = 1 << 30;

  byte[] bytes;
  int size;

  Output() {
    this(new byte[64]);
  }

  private Output(byte[] room) {
    bytes = room;
  }

  /**
   * Appends the bytes to `other`, and returns an empty output with the same room. It is a new
   * object, since an old one may share its line of the cache with another thread's.
   */
  Output moveTo(Output other) {
    other.writeBytes(bytes, size);
    return new Output(bytes);
  }

  /** Makes room at the end, and returns where it starts. */
  private int extend(int count) {
    if (count > bytes.length - size) {
      grow(count);
    }
    size += count;
    return size - count;
  }

  private void grow(int count) {
    if (count > SIZE_MAX - size) {
      throw new Failure("the result is larger than 1 GB", "");
    }
    bytes = Arrays.copyOf(bytes, (int) Math.min(SIZE_MAX, 2L * (size + count)));
  }

  void writeByte(int value) {
    int at = extend(1);
    bytes[at] = (byte) value;
  }

  /** Writes the low `width` bytes, and zeros after the eighth. */
  void writeNumber(long value, int width) {
    for (; width >= 4; width -= 4, value >>>= 32) {
      writeInt((int) value);
    }
    for (; width > 0; width--, value >>>= 8) {
      writeByte((int) value);
    }
  }

  /** ASCII needs no encoder, and no array of its own. */
  void writeUtf8(String text) {
    int at = extend(text.length());
    byte[] to = bytes;
    int bits = 0;
    for (int i = 0; i < text.length(); i++) {
      char letter = text.charAt(i);
      bits |= letter;
      to[at + i] = (byte) letter;
    }
    if (bits >= 0x80) {
      byte[] encoded = text.getBytes(StandardCharsets.UTF_8);
      size = at;
      writeBytes(encoded, encoded.length);
    }
  }

  void writeBytes(byte[] from, int length) {
    int at = extend(length);
    System.arraycopy(from, 0, bytes, at, length);
  }

  public void writeInt(int value) {
    int at = extend(4);
    byte[] to = bytes;
    to[at] = (byte) value;
    to[at + 1] = (byte) (value >> 8);
    to[at + 2] = (byte) (value >> 16);
    to[at + 3] = (byte) (value >> 24);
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
