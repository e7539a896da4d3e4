import com.xxl.job.core.log.XxlJobFileAppender;
import java.nio.file.Path;

/** An executor on xxl-job-core. Adapter comes from the folder for the library's version. */
public final class Main {
  public static void main(String[] args) throws Exception {
    var executor = Adapter.executor();
    executor.setAdminAddresses(args[0]);
    executor.setAccessToken(args[1]);
    executor.setAppname(args[2]);
    executor.setIp("127.0.0.1");
    executor.setPort(Integer.parseInt(args[3]));
    executor.setLogPath(Path.of("logs").toAbsolutePath().toString());
    // 3.3.2 would keep undelivered results under /data, with those of other executors, whatever its log path is.
    for (var field : XxlJobFileAppender.class.getDeclaredFields()) {
      if (field.getName().equals("callbackLogPath")) {
        field.setAccessible(true);
        field.set(null, Path.of("logs", "callbacklog").toAbsolutePath().toString());
      }
    }

    executor.start();
    Runtime.getRuntime().addShutdownHook(new Thread(executor::destroy));
    Thread.currentThread().join();
  }
}
