package example;

import java.time.LocalDate;
import org.apache.dubbo.config.ApplicationConfig;
import org.apache.dubbo.config.ProtocolConfig;
import org.apache.dubbo.config.RegistryConfig;
import org.apache.dubbo.config.ServiceConfig;
import org.apache.dubbo.config.bootstrap.DubboBootstrap;

/** Serves Billing on the Triple protocol, on port 50051, without a registry. */
public final class Provider implements Billing {
  @Override
  public String settle(String day) {
    String result = "settled " + LocalDate.parse(day);
    System.out.println(result);
    return result;
  }

  public static void main(String[] args) {
    var application = new ApplicationConfig("billing");
    application.setQosEnable(false); // It would open a second port, for commands.

    var service = new ServiceConfig<Billing>();
    service.setInterface(Billing.class);
    service.setRef(new Provider());

    DubboBootstrap.getInstance()
        .application(application)
        .registry(new RegistryConfig(RegistryConfig.NO_AVAILABLE))
        .protocol(new ProtocolConfig("tri", 50051))
        .service(service)
        .start()
        .await();
  }
}
