package example;

/** An ordinary Dubbo service. It knows nothing of the scheduler that calls it. */
public interface Billing {
  /** Settles the invoices of a day, which is written as in 2030-01-05. */
  String settle(String day);
}
