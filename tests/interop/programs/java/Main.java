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

    executor.start();
    Runtime.getRuntime().addShutdownHook(new Thread(executor::destroy));
    Thread.currentThread().join();
  }
}
