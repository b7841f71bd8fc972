package io.fastqueue.benchmark;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.SchedulerClient;
import com.github.kagkarlsson.scheduler.serializer.Serializer;
import com.github.kagkarlsson.scheduler.task.TaskInstance;
import com.github.kagkarlsson.scheduler.task.helper.OneTimeTask;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import io.fastqueue.IQueue;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.listener.QueueListeners;
import io.fastqueue.worker.Listener;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.scheduling.annotation.Async;
import org.springframework.transaction.event.TransactionalEventListener;
import tools.jackson.databind.json.JsonMapper;

/**
 * A running application with one {@link DatabaseContender} in it.
 *
 * @param table where the orders wait
 * @param push stores orders, in the thread's transaction if it has one
 * @param consuming starts or stops the consumer
 */
record Outbox(
        Application application,
        String table,
        Consumer<List<Order>> push,
        Consumer<Boolean> consuming,
        Runnable close) {

    /** The table and the indexes that db-scheduler needs on PostgreSQL. */
    private static final String TASKS = """
            CREATE TABLE scheduled_tasks (task_name TEXT NOT NULL, task_instance TEXT NOT NULL, task_data BYTEA,
                execution_time TIMESTAMPTZ NOT NULL, picked BOOLEAN NOT NULL, picked_by TEXT, last_success TIMESTAMPTZ,
                last_failure TIMESTAMPTZ, consecutive_failures INT, last_heartbeat TIMESTAMPTZ, version BIGINT NOT NULL,
                priority SMALLINT, PRIMARY KEY (task_name, task_instance));
            CREATE INDEX ON scheduled_tasks (execution_time);
            CREATE INDEX ON scheduled_tasks (last_heartbeat)""";

    static Outbox open(DatabaseContender contender, String url, int threads, Consumer<Order> handler) {
        return switch (contender) {
            case LISTENER -> ours(url, handler, false);
            case OTHER_INSTANCE -> ours(url, handler, true);
            case DB_SCHEDULER -> dbScheduler(url, threads, handler);
            case MODULITH -> modulith(url, handler);
            case NO_QUEUE -> {
                Application application = new Application(properties(url));
                yield new Outbox(
                        application, "orders", orders -> orders.forEach(handler), on -> {}, application::close);
            }
        };
    }

    private static List<String> properties(String url, String... more) {
        List<String> properties = new ArrayList<>(List.of(
                "logging.level.root=error",
                "spring.datasource.url=" + url,
                "spring.datasource.hikari.maximum-pool-size=30",
                Application.KEYS + "capacity=4000000"));
        properties.addAll(List.of(more));
        return properties;
    }

    @SuppressWarnings("unchecked")
    private static Outbox ours(String url, Consumer<Order> handler, boolean apart) {
        List<String> properties = properties(
                url,
                "fastqueue.jdbc.initialize-schema=always",
                Application.KEYS + "implementation=jdbc",
                Application.KEYS + "type=" + Order.class.getName());
        Application consumer = new Application(properties, new Listening(handler));
        Application producer = apart ? new Application(properties) : consumer;
        IQueue<Order> queue = producer.bean(IQueue.class);
        Listener<Order> listener = consumer.bean(QueueListeners.class).of(Application.QUEUE);
        Consumer<Boolean> consuming = on -> {
            if (on) {
                listener.start();
            } else {
                listener.detach(Duration.ofSeconds(10));
            }
        };
        return new Outbox(producer, "fastqueue_element", queue::tryPushBulk, consuming, () -> {
            producer.close();
            consumer.close();
        });
    }

    private static Outbox dbScheduler(String url, int threads, Consumer<Order> handler) {
        Application application = new Application(properties(url));
        application.bean(JdbcTemplate.class).execute(TASKS);
        DataSource source = application.bean(DataSource.class);
        OneTimeTask<Order> task =
                Tasks.oneTime("order", Order.class).execute((instance, context) -> handler.accept(instance.getData()));
        Scheduler scheduler = Scheduler.create(source, task)
                .threads(threads)
                .pollUsingLockAndFetch(4, 20)
                .pollingInterval(Duration.ofMillis(20))
                .serializer(new Json())
                .build();
        SchedulerClient client = SchedulerClient.Builder.create(new TransactionAwareDataSourceProxy(source), task)
                .serializer(new Json())
                .build();
        scheduler.start();
        Consumer<List<Order>> push = orders -> client.scheduleBatch(
                orders.stream()
                        .<TaskInstance<?>>map(order -> task.instance(Long.toString(order.number()), order))
                        .toList(),
                Instant.now());
        Consumer<Boolean> consuming = on -> {
            if (on) {
                scheduler.resume();
            } else {
                scheduler.pause();
            }
        };
        return new Outbox(application, "scheduled_tasks", push, consuming, () -> {
            scheduler.stop();
            application.close();
        });
    }

    private static Outbox modulith(String url, Consumer<Order> handler) {
        Application application = new Application(
                properties(
                        url,
                        "spring.autoconfigure.exclude=",
                        "spring.modulith.events.jdbc.schema-initialization.enabled=true",
                        "spring.modulith.events.completion-mode=delete"),
                new ModuleListener(handler));
        ApplicationEventPublisher events = application.publisher();
        return new Outbox(
                application,
                "event_publication",
                orders -> orders.forEach(events::publishEvent),
                on -> {},
                application::close);
    }

    record Listening(Consumer<Order> handler) {
        @QueueListener(Application.QUEUE)
        void handle(Order order) {
            handler.accept(order);
        }
    }

    /** Like an {@code @ApplicationModuleListener}, less the transaction of its own, which no other contender has. */
    static class ModuleListener {
        private final Consumer<Order> handler;

        ModuleListener(Consumer<Order> handler) {
            this.handler = handler;
        }

        @Async
        @TransactionalEventListener
        public void handle(Order order) {
            handler.accept(order);
        }
    }

    private static final class Json implements Serializer {
        @Override
        public byte[] serialize(Object data) {
            return JsonMapper.shared().writeValueAsBytes(data);
        }

        @Override
        public <T> T deserialize(Class<T> type, byte[] bytes) {
            return JsonMapper.shared().readValue(bytes, type);
        }
    }
}
