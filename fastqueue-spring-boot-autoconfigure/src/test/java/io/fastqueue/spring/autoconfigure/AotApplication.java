package io.fastqueue.spring.autoconfigure;

import io.fastqueue.IQueue;
import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.listener.QueueListener;
import java.util.Map;
import java.util.concurrent.Callable;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.task.AsyncTaskExecutor;

/** The application that {@link AotTest} builds and runs. */
@Configuration(proxyBeanMethods = false)
@ImportAutoConfiguration({FastqueueAutoConfiguration.class, TaskExecutionAutoConfiguration.class})
public class AotApplication {
    @Bean
    String report(IQueue<String> orders, IQueue<String> auditEvents) {
        orders.push("early");
        return orders.name() + " of " + orders.capacity() + ", " + auditEvents.name();
    }

    @Bean
    String executors(@Qualifier("mailExecutor") AsyncTaskExecutor mail, AsyncTaskExecutor plain) throws Exception {
        Callable<String> thread = () -> Thread.currentThread().getName();
        return "tasks ran on " + mail.submit(thread).get() + " and "
                + plain.submit(thread).get();
    }

    @QueueListener(value = "orders", key = "length")
    void ship(String order) {
        System.out.println("shipped " + order);
    }

    public static void main(String[] args) {
        SpringApplication application = new SpringApplication(AotApplication.class);
        application.setWebApplicationType(WebApplicationType.NONE);
        application.setDefaultProperties(Map.of(
                "fastqueue.queues.orders.capacity",
                "9000",
                "fastqueue.queues.audit-events.type",
                "java.lang.String",
                "fastqueue.queues.mail.executor",
                "true"));
        try (ConfigurableApplicationContext context = application.run(args)) {
            System.out.println(context.getBean("executors"));
            System.out.println(context.getBean("report") + "; monitored: "
                    + context.getBean(MonitoredQueues.class).names());
        }
    }
}
