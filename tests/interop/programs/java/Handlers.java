import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** The handlers of ../README.md, free of the library, whose interface differs between versions. */
final class Handlers {
  record Run(String param, int shard, int shards, Consumer<String> log) {}

  interface Handler {
    String handle(Run run) throws IOException, InterruptedException;
  }

  private static final AtomicInteger attempts = new AtomicInteger();

  static String greet(Run run) throws IOException {
    note("start", run);
    run.log().accept("hello " + run.param());
    return "greeted " + run.param();
  }

  static String flaky(Run run) throws IOException {
    note("start", run);
    if (attempts.incrementAndGet() <= 2) {
      throw new IOException("not yet");
    }
    return "at last";
  }

  static String hold(Run run) throws IOException, InterruptedException {
    note("start", run);
    run.log().accept("holding");
    try {
      while (!Files.exists(Path.of("release"))) {
        Thread.sleep(50);
      }
    } catch (InterruptedException interrupt) {
      note("stopped", run);
      throw interrupt;
    }
    run.log().accept("going on");
    return "released";
  }

  private static synchronized void note(String event, Run run) throws IOException {
    String line = "%s %d/%d %s\n".formatted(event, run.shard(), run.shards(), run.param());
    Files.writeString(Path.of("record"), line, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
  }
}
