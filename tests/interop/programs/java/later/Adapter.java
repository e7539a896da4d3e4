import com.xxl.job.core.context.XxlJobHelper;
import com.xxl.job.core.executor.XxlJobExecutor;
import com.xxl.job.core.executor.impl.XxlJobSimpleExecutor;
import com.xxl.job.core.handler.annotation.XxlJob;
import java.util.List;

/** The handlers as xxl-job-core wants them from 2.3 on. */
public final class Adapter {
  static XxlJobExecutor executor() {
    var executor = new XxlJobSimpleExecutor();
    executor.setXxlJobBeanList(List.of(new Adapter()));
    return executor;
  }

  @XxlJob("greet")
  public void greet() throws Exception {
    call(Handlers::greet);
  }

  @XxlJob("flaky")
  public void flaky() throws Exception {
    call(Handlers::flaky);
  }

  @XxlJob("hold")
  public void hold() throws Exception {
    call(Handlers::hold);
  }

  private static void call(Handlers.Handler handler) throws Exception {
    var run = new Handlers.Run(XxlJobHelper.getJobParam(), XxlJobHelper.getShardIndex(), XxlJobHelper.getShardTotal(),
        line -> XxlJobHelper.log("{}", line));
    XxlJobHelper.handleSuccess(handler.handle(run));
  }
}
