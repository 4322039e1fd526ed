package forage.worker;

/** What a worker does for forage. Several threads call it at once. */
public interface Service {
  /** Answers one request. The request's bytes are valid only during the call. */
  void serve(Input request, Output reply) throws Exception;

  /** What that thread is doing, as the start of an error message. */
  String activityOf(Thread thread);
}
