package forage.worker;

import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * The process that src/java/worker.h starts. Its arguments are a service's class and the number of
 * channels. Each channel is a pair of inherited pipes, with a thread that answers its requests.
 */
public final class Worker {
  private static final int FIRST_CHANNEL_DESCRIPTOR = 3;

  /** How a reply starts. After FATAL, the worker takes no more requests. */
  private enum Status {
    DONE,
    FAILED,
    FATAL
  }

  private final Service service;
  private final List<Channel> channels = new CopyOnWriteArrayList<>();

  private Worker(Service service) {
    this.service = service;
  }

  public static void main(String[] arguments) throws Exception {
    Object service = Class.forName(arguments[0]).getConstructor().newInstance();
    Worker worker = new Worker((Service) service);
    Runtime.getRuntime().addShutdownHook(new Thread(worker::explainExit));
    for (int i = 0; i < Integer.parseInt(arguments[1]); i++) {
      worker.channels.add(worker.new Channel(FIRST_CHANNEL_DESCRIPTOR + 2 * i));
    }
    worker.channels.forEach(Thread::start);
  }

  /** Every channel gets the reason, since forage reports the first failure that it sees. */
  private void explainExit() {
    for (Channel caller : channels) {
      StackTraceElement[] frames = caller.getStackTrace();
      for (StackTraceElement frame : frames) {
        if (frame.getClassName().equals("java.lang.Runtime")
            && frame.getMethodName().equals("exit")) {
          Failure failure = new Failure("it called System.exit" + Failure.placeOf(frames), "");
          Output reply = failureReply(Status.FATAL, caller, failure);
          channels.forEach(channel -> channel.send(reply));
          Runtime.getRuntime().halt(1);
        }
      }
    }
  }

  private Output failureReply(Status status, Thread thread, Failure failure) {
    Output reply = new Output();
    startReply(reply, status);
    reply.writeText(service.activityOf(thread) + failure.getMessage());
    reply.writeText(failure.fix);
    return reply;
  }

  private static void startReply(Output reply, Status status) {
    reply.size = 0;
    reply.writeInt(0); // The size, once it is known.
    reply.writeInt(status.ordinal());
  }

  private final class Channel extends Thread {
    private final DataInputStream requests;
    private final OutputStream replies;
    private final Output reply = new Output();
    private byte[] request = new byte[4];

    Channel(int descriptor) throws IOException {
      requests = new DataInputStream(new FileInputStream("/proc/self/fd/" + descriptor));
      replies = new FileOutputStream("/proc/self/fd/" + (descriptor + 1));
    }

    @Override
    public void run() {
      try {
        while (true) {
          requests.readFully(request, 0, 4);
          int size = Input.intAt(request, 0);
          if (size > request.length) {
            request = new byte[size + size / 4];
          }
          requests.readFully(request, 0, size);
          send(answer());
        }
      } catch (Throwable thrown) {
        thrown.printStackTrace();
      } finally {
        Runtime.getRuntime().halt(1);
      }
    }

    private Output answer() {
      try {
        startReply(reply, Status.DONE);
        service.serve(new Input(request), reply);
        return reply;
      } catch (Throwable thrown) {
        // A class that failed to load stays broken, and a full heap may stay full.
        boolean isFatal = thrown instanceof Error || thrown.getCause() instanceof Error;
        return failureReply(isFatal ? Status.FATAL : Status.FAILED, this, Failure.of(thrown));
      }
    }

    synchronized void send(Output message) {
      int size = message.size;
      message.size = 0;
      message.writeInt(size - 4);
      message.size = size;
      try {
        replies.write(message.bytes, 0, size);
      } catch (IOException gone) {
        Runtime.getRuntime().halt(1);
      }
    }
  }
}
