package forage.functions;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What a class file tells, and reflection does not. */
final class ClassFiles {
  private static final int TEXT_TAG = 1;
  /** The size of each other kind of constant, by its tag. */
  private static final int[] CONSTANT_SIZES = {
    0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2
  };

  private final List<String> texts = new ArrayList<>(Collections.singleton(""));
  /** The methods that only return, each as its name and descriptor. */
  private final Set<String> emptyMethods = new HashSet<>();

  private ClassFiles(Class<?> type) throws IOException {
    String name = "/" + type.getName().replace('.', '/') + ".class";
    try (InputStream stream = type.getResourceAsStream(name)) {
      if (stream == null) {
        throw new IOException("cannot read " + name);
      }
      DataInputStream input = new DataInputStream(stream);
      take(input, 8); // The magic number and the version.
      readConstants(input);
      take(input, 6); // The flags, the class and its parent.
      take(input, 2 * input.readUnsignedShort()); // The interfaces.
      readMembers(input); // The fields.
      readMembers(input);
    }
  }

  /** Whether the class uses `used`, or a parent does that is neither Hive's nor Java's. */
  static boolean mentions(Class<?> type, String used) throws IOException {
    do {
      if (new ClassFiles(type).texts.stream().anyMatch(text -> text.contains("/" + used))) {
        return true;
      }
      type = type.getSuperclass();
    } while (!type.getName().matches("(java|org\\.apache\\.hadoop\\.hive\\.ql)\\..*"));
    return false;
  }

  /** For a public method with no parameter and no result. */
  static boolean doesNothing(Class<?> type, String method)
      throws IOException, NoSuchMethodException {
    Class<?> owner = type.getMethod(method).getDeclaringClass();
    return new ClassFiles(owner).emptyMethods.contains(method + "()V");
  }

  private static byte[] take(DataInputStream input, int count) throws IOException {
    byte[] bytes = new byte[count];
    input.readFully(bytes);
    return bytes;
  }

  private void readConstants(DataInputStream input) throws IOException {
    for (int count = input.readUnsignedShort(); texts.size() < count; ) {
      int tag = input.readUnsignedByte();
      texts.add(tag == TEXT_TAG ? input.readUTF() : "");
      if (take(input, CONSTANT_SIZES[tag]).length == 8) {
        texts.add(""); // A long or a double takes two places.
      }
    }
  }

  private void readMembers(DataInputStream input) throws IOException {
    for (int members = input.readUnsignedShort(); members > 0; members--) {
      take(input, 2); // The flags.
      String member = texts.get(input.readUnsignedShort()) + texts.get(input.readUnsignedShort());
      for (int attributes = input.readUnsignedShort(); attributes > 0; attributes--) {
        boolean isCode = texts.get(input.readUnsignedShort()).equals("Code");
        byte[] body = take(input, input.readInt());
        // Code is under 64 KB, and these two bytes hold its length.
        if (isCode && body[6] == 0 && body[7] == 1) {
          emptyMethods.add(member);
        }
      }
    }
  }
}
