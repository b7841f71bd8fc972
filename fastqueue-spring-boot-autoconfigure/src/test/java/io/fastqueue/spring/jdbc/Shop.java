package io.fastqueue.spring.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.fastqueue.spring.autoconfigure.FastqueueAutoConfiguration;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.listener.QueueListeners;
import io.fastqueue.worker.Listener;
import java.time.Duration;
import java.util.stream.Stream;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** One instance of an application with the jdbc queue "orders". */
final class Shop implements AutoCloseable {

    record Order(String customer, int number) {}

    /** What a listener does with each order. */
    interface Script {
        void handle(Order order) throws Exception;
    }

    static class Plain {
        @Autowired
        Script script;

        @QueueListener("orders")
        public void on(Order order) throws Exception {
            script.handle(order);
        }
    }

    static class Booking {
        @Autowired
        Script script;

        @Autowired
        JdbcTemplate jdbc;

        @Transactional
        @QueueListener("orders")
        public void on(Order order) throws Exception {
            jdbc.update("INSERT INTO booked (number) VALUES (?)", order.number());
            script.handle(order);
        }
    }

    @EnableTransactionManagement
    static class Transactions {}

    final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    final HikariDataSource pool = new HikariDataSource();
    final JdbcTemplate jdbc = new JdbcTemplate(pool);
    final JdbcTransactionManager manager = new JdbcTransactionManager(pool);
    final TransactionTemplate transaction = new TransactionTemplate(manager);

    /**
     * @param listener the class of its listener bean, or null
     * @param keys properties of the queue, or whole ones if they begin with "fastqueue."
     */
    Shop(String url, Class<?> listener, Script script, String... keys) {
        pool.setJdbcUrl(url);
        pool.setMaximumPoolSize(4);
        pool.setMinimumIdle(1);
        pool.setConnectionTimeout(1000);
        TestPropertyValues.of(
                        "fastqueue.jdbc.initialize-schema=always",
                        "fastqueue.queues.orders.implementation=jdbc",
                        "fastqueue.queues.orders.type=" + Order.class.getName())
                .and(Stream.of(keys).map(key -> key.startsWith("fastqueue.") ? key : "fastqueue.queues.orders." + key))
                .applyTo(context);
        context.registerBean(HikariDataSource.class, () -> pool);
        context.registerBean(JdbcTemplate.class, () -> jdbc);
        context.registerBean(JdbcTransactionManager.class, () -> manager);
        context.register(Transactions.class, FastqueueAutoConfiguration.class);
        if (listener != null) {
            context.registerBean(Script.class, () -> script);
            context.register(listener);
        }
        try {
            context.refresh();
        } catch (RuntimeException e) {
            pool.close();
            throw e;
        }
    }

    @SuppressWarnings("unchecked")
    JdbcQueue<Order> orders() {
        return context.getBean("orders", JdbcQueue.class);
    }

    Listener<Order> listener() {
        return context.getBean(QueueListeners.class).of("orders");
    }

    void awaitIdle() throws InterruptedException {
        assertThat(listener().awaitIdle(Duration.ofMinutes(1))).isTrue();
    }

    int count(String table) {
        return jdbc.queryForObject("SELECT COUNT(*) FROM " + table, Integer.class);
    }

    @Override
    public void close() {
        context.close();
    }
}
