package forage.functions;

import java.lang.reflect.Method;
import java.sql.Date;
import java.sql.Timestamp;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;

/** Dates and timestamps. Hive used JDBC's classes up to 3.0, and has had its own since. */
final class Times {
  private static final Method DATE_OF_DAY = find("Date", "ofEpochDay", int.class);
  private static final Method DAY_OF_DATE = find("Date", "toEpochDay");
  private static final Method TIME_OF_SECOND =
      find("Timestamp", "ofEpochSecond", long.class, int.class);
  private static final Method SECOND_OF_TIME = find("Timestamp", "toEpochSecond");
  private static final Method NANOS_OF_TIME = find("Timestamp", "getNanos");

  private Times() {}

  static Object toHive(LocalDate date) throws ReflectiveOperationException {
    return DATE_OF_DAY == null
        ? Date.valueOf(date)
        : DATE_OF_DAY.invoke(null, (int) date.toEpochDay());
  }

  static Object toHive(LocalDateTime time) throws ReflectiveOperationException {
    return TIME_OF_SECOND == null
        ? Timestamp.valueOf(time)
        : TIME_OF_SECOND.invoke(null, time.toEpochSecond(ZoneOffset.UTC), time.getNano());
  }

  static LocalDate toDate(Object date) throws ReflectiveOperationException {
    return date instanceof Date
        ? ((Date) date).toLocalDate()
        : LocalDate.ofEpochDay((Integer) DAY_OF_DATE.invoke(date));
  }

  static LocalDateTime toTimestamp(Object time) throws ReflectiveOperationException {
    if (time instanceof Timestamp) {
      return ((Timestamp) time).toLocalDateTime();
    }
    return LocalDateTime.ofEpochSecond(
        (Long) SECOND_OF_TIME.invoke(time), (Integer) NANOS_OF_TIME.invoke(time), ZoneOffset.UTC);
  }

  /** Null in an older Hive. */
  private static Method find(String type, String name, Class<?>... parameters) {
    try {
      return Class.forName("org.apache.hadoop.hive.common.type." + type)
          .getMethod(name, parameters);
    } catch (ReflectiveOperationException missing) {
      return null;
    }
  }
}
