package forage.worker;

/** An error that is put in words for forage's user. */
public final class Failure extends RuntimeException {
  private static final long serialVersionUID = 1L;
  private static final int MESSAGE_LENGTH_MAX = 1000;
  private static final int CAUSES_MAX = 20;

  /** What the user can do. It may be empty. */
  final String fix;

  public Failure(String cause, String fix) {
    super(cause);
    this.fix = fix;
  }

  /** Names the innermost cause, and the line that threw it. */
  static Failure of(Throwable thrown) {
    Throwable root = thrown;
    for (int i = 0; i < CAUSES_MAX && !(root instanceof Failure) && root.getCause() != null; i++) {
      root = root.getCause();
    }
    if (root instanceof Failure) {
      return (Failure) root;
    }
    String text = root.toString();
    if (text.length() > MESSAGE_LENGTH_MAX) {
      text = text.substring(0, MESSAGE_LENGTH_MAX) + "...";
    }
    return new Failure(text + placeOf(root.getStackTrace()), fixFor(root));
  }

  /** The first frame outside Java's own library. Empty if that is the worker's. */
  static String placeOf(StackTraceElement[] frames) {
    for (StackTraceElement frame : frames) {
      if (!frame.getClassName().matches("(java|javax|jdk|sun)\\..*")) {
        return frame.getClassName().startsWith("forage.")
            ? ""
            : String.format(
                ", at %s.%s(%s:%d)",
                frame.getClassName(),
                frame.getMethodName(),
                frame.getFileName(),
                frame.getLineNumber());
      }
    }
    return "";
  }

  private static String fixFor(Throwable root) {
    if (root instanceof OutOfMemoryError) {
      return "give Java more memory, as with JAVA_TOOL_OPTIONS=-Xmx8g";
    }
    if (root instanceof UnsupportedClassVersionError) {
      return "point the setting java_home at a newer Java";
    }
    boolean isMissing =
        root instanceof ClassNotFoundException || root instanceof NoClassDefFoundError;
    return isMissing ? "add the jar that holds that class" : "";
  }
}
