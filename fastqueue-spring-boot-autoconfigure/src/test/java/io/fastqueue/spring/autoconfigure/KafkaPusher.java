package io.fastqueue.spring.autoconfigure;

import io.fastqueue.IQueue;
import io.fastqueue.spring.autoconfigure.Contexts.Order;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration;
import org.springframework.context.ApplicationContext;

/** A producer for {@link KafkaDiskTest}. It pushes the ids up to {@code count}, says so, and waits to be killed. */
@ImportAutoConfiguration({FastqueueAutoConfiguration.class, KafkaAutoConfiguration.class})
final class KafkaPusher {

    static final String DONE = "All were accepted";

    @SuppressWarnings("unchecked")
    public static void main(String[] arguments) throws Exception {
        ApplicationContext context = new SpringApplicationBuilder(KafkaPusher.class)
                .web(WebApplicationType.NONE)
                .run(arguments);
        IQueue<Order> orders = context.getBean("orders", IQueue.class);
        int count = context.getEnvironment().getRequiredProperty("count", Integer.class);
        for (int id = 0; id < count; id++) {
            if (!orders.push(new Order(id))) {
                throw new IllegalStateException("Refused: " + id);
            }
        }
        System.out.println(DONE);
        int unused = System.in.read(); // which ends with the tests' process
    }
}
