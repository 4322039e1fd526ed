package forage.worker;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Reads a request, in the form that src/java/message.h describes. */
public final class Input {
  final byte[] bytes;
  private int position;

  Input(byte[] bytes) {
    this.bytes = bytes;
  }

  static int intAt(byte[] bytes, int at) {
    return bytes[at] & 0xff
        | (bytes[at + 1] & 0xff) << 8
        | (bytes[at + 2] & 0xff) << 16
        | bytes[at + 3] << 24;
  }

  /** Steps over that many bytes, and returns where they start. */
  int skip(int count) {
    position += count;
    return position - count;
  }

  public int readInt() {
    return intAt(bytes, skip(4));
  }

  public boolean readBoolean() {
    return readInt() != 0;
  }

  public String readText() {
    int length = readInt();
    return new String(bytes, skip(length), length, StandardCharsets.UTF_8);
  }

  public List<String> readTexts() {
    List<String> texts = new ArrayList<>();
    for (int count = readInt(); count > 0; count--) {
      texts.add(readText());
    }
    return texts;
  }
}
