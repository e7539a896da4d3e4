import com.xxl.job.core.biz.model.ReturnT;
import com.xxl.job.core.executor.XxlJobExecutor;
import com.xxl.job.core.handler.IJobHandler;
import com.xxl.job.core.log.XxlJobLogger;
import com.xxl.job.core.util.ShardingUtil;

/** The handlers as xxl-job-core 2.2 wants them. */
final class Adapter extends IJobHandler {
  private final Handlers.Handler handler;

  static XxlJobExecutor executor() {
    XxlJobExecutor.registJobHandler("greet", new Adapter(Handlers::greet));
    XxlJobExecutor.registJobHandler("flaky", new Adapter(Handlers::flaky));
    XxlJobExecutor.registJobHandler("hold", new Adapter(Handlers::hold));
    return new XxlJobExecutor();
  }

  private Adapter(Handlers.Handler handler) {
    this.handler = handler;
  }

  @Override
  public ReturnT<String> execute(String param) throws Exception {
    var shard = ShardingUtil.getShardingVo();
    var run = new Handlers.Run(param, shard.getIndex(), shard.getTotal(), line -> XxlJobLogger.log("{}", line));
    return new ReturnT<>(ReturnT.SUCCESS_CODE, handler.handle(run));
  }
}
