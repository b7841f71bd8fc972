package io.fastqueue.spring.jdbc;

import static io.fastqueue.spring.jdbc.JdbcQueueCases.eventually;
import static io.fastqueue.spring.jdbc.JdbcQueueCases.orders;
import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.broker.LocalDatabase;
import io.fastqueue.spring.autoconfigure.Jvms;
import io.fastqueue.spring.jdbc.Shop.Order;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.RetryLaterException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a jdbc queue asks of PostgreSQL and of the heap when things are bad. */
@Tag("long")
class PostgresqlLoadTest {

    private String url;

    @BeforeEach
    void createDatabase() throws Exception {
        url = Servers.of(LocalDatabase.Product.POSTGRESQL).createDatabase();
    }

    @Test
    void readingPassesNoDeletedRowAgainBesideALongTransaction() throws Exception {
        assertReadingStaysCheapBeside("CREATE TABLE written AS SELECT 1");
    }

    @Test
    void norBesideOneThatHasWrittenToTheQueuesTable() throws Exception {
        assertReadingStaysCheapBeside(
                "INSERT INTO fastqueue_element (queue, state, due_at, size, body) VALUES ('other', 0, 0, 0, '')");
    }

    /** The transaction keeps 20,000 deleted rows in the index. Each of 50 further reads could pass them all. */
    private void assertReadingStaysCheapBeside(String write) throws Exception {
        AtomicInteger handled = new AtomicInteger();
        try (Shop shop = new Shop(url, Shop.Plain.class, order -> handled.incrementAndGet(), "capacity=30000");
                Connection open = DriverManager.getConnection(url);
                Statement statement = open.createStatement()) {
            open.setAutoCommit(false);
            open.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            statement.execute(write);
            assertThat(shop.orders().tryPushBulk(orders(20_000, 1))).isEqualTo(20_000);
            shop.awaitIdle();

            // It may take the queue some seconds to go on without that transaction.
            eventually().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
                long before = indexEntriesRead(shop);
                for (int i = 0; i < 50; i++) {
                    int expected = handled.get() + 1;
                    shop.orders().push(new Order("c", i));
                    eventually().until(() -> handled.get() == expected);
                }
                Thread.sleep(1500); // a session reports its counters once a second
                assertThat(indexEntriesRead(shop) - before).isBetween(50L, 10_000L);
            });
        }
    }

    private static long indexEntriesRead(Shop shop) {
        return shop.jdbc.queryForObject(
                "SELECT idx_tup_read FROM pg_stat_user_indexes WHERE indexrelname = 'fastqueue_element_pkey'",
                Long.class);
    }

    @Test
    void retriesThatTakeLongerToStoreThanALeaseLastsAreAllStored() throws Exception {
        Set<Order> tried = ConcurrentHashMap.newKeySet();
        AtomicInteger calls = new AtomicInteger();
        CountDownLatch fetched = new CountDownLatch(1);
        Shop.Script later = order -> {
            fetched.await();
            calls.incrementAndGet();
            tried.add(order);
            throw new RetryLaterException(Duration.ofHours(1));
        };
        try (Shop shop = new Shop(url, Shop.Plain.class, later, "listener.concurrency=2")) {
            shop.jdbc.execute("CREATE FUNCTION slowly() RETURNS trigger LANGUAGE plpgsql"
                    + " AS 'BEGIN PERFORM pg_sleep(0.025); RETURN NULL; END'");
            shop.jdbc.execute("CREATE TRIGGER slow AFTER UPDATE ON fastqueue_element EXECUTE FUNCTION slowly()");
            shop.orders().tryPushBulk(orders(500, 1));
            fetched.countDown();

            eventually().until(() -> shop.count("fastqueue_element WHERE retry_at > 0") == 500);

            assertThat(tried).hasSize(500);
            assertThat(calls).hasValue(500);
        }
    }

    @Test
    void anIdleInstanceSendsNoMoreStatementsForTwentyQueuesThanForOne() throws Exception {
        double one = idleStatementsPerSecond(1);
        double twenty = idleStatementsPerSecond(20);

        System.out.printf("Idle statements a second: %.1f for one queue, %.1f for twenty%n", one, twenty);
        assertThat(one).isGreaterThan(1);
        assertThat(twenty).isLessThanOrEqualTo(20).isLessThan(one + 3); // where the count begins and ends is chance
    }

    /** Each statement is a transaction, which the server counts. */
    private double idleStatementsPerSecond(int queues) throws Exception {
        List<String> keys = new ArrayList<>();
        for (int i = 0; i < queues; i++) {
            String prefix = "fastqueue.queues.q" + i;
            keys.addAll(List.of(
                    prefix + ".implementation=jdbc",
                    prefix + ".type=" + Order.class.getName(),
                    prefix + ".key=customer"));
        }
        try (Shop shop = new Shop(url, null, null, keys.toArray(String[]::new))) {
            List<JdbcQueue<?>> all = new ArrayList<>();
            for (int i = 0; i < queues; i++) {
                all.add(shop.context.getBean("q" + i, JdbcQueue.class));
            }
            List<Listener<?>> listeners = new ArrayList<>();
            all.forEach(queue -> listeners.add(listen(queue)));
            try {
                eventually()
                        .until(() ->
                                all.stream().allMatch(queue -> queue.jdbcStats().partitions() == 32));
                Thread.sleep(1500); // a session reports its counters once a second
                long start = System.nanoTime();
                long before = transactions(shop);
                Thread.sleep(8000);
                return (transactions(shop) - before) * 1e9 / (System.nanoTime() - start);
            } finally {
                listeners.forEach(listener -> listener.stop(Duration.ZERO));
            }
        }
    }

    private static long transactions(Shop shop) {
        return shop.jdbc.queryForObject(
                "SELECT xact_commit FROM pg_stat_database WHERE datname = current_database()", Long.class);
    }

    private static <T> Listener<T> listen(IQueue<T> queue) {
        Listener<T> listener = Listener.on(queue).handle(order -> {});
        listener.start();
        return listener;
    }

    @Test
    void aStuckKeyWithAMillionRowsHoldsUpNoOtherAndDrainsInOrderInASmallHeap(@TempDir Path directory) throws Exception {
        Path log = directory.resolve("log");
        Process process = Jvms.start(
                log, "-Xmx96m", "-XX:+ExitOnOutOfMemoryError", "-cp", Jvms.CLASS_PATH, StuckKey.class.getName(), url);
        try {
            assertThat(process.waitFor(3, TimeUnit.MINUTES)).isTrue();
            assertThat(Files.readString(log)).contains("1000000 in order, 0 out of order");
        } finally {
            process.destroyForcibly();
        }
    }

    /** An application whose first customer's orders fail until all other customers' have been handled. */
    static final class StuckKey {
        private static final int ROWS = 1_000_000;
        private static final int OTHERS = 100;

        public static void main(String[] arguments) throws Exception {
            String[] keys = {"key=customer", "capacity=2000000", "listener.concurrency=2"};
            try (Shop pusher = new Shop(arguments[0], null, null, keys)) {
                pusher.orders().push(new Order("stuck", 0));
                pusher.jdbc.execute(
                        "INSERT INTO fastqueue_element (queue, state, due_at, key_hash, key_text, size, body)"
                                + " SELECT queue, state, due_at, key_hash, key_text, size,"
                                + " convert_to('{\"customer\":\"stuck\",\"number\":' || n || '}', 'UTF8')"
                                + " FROM fastqueue_element, generate_series(1, " + (ROWS - 1) + ") n");
                pusher.orders().tryPushBulk(orders(OTHERS, OTHERS));
            }
            CountDownLatch others = new CountDownLatch(OTHERS);
            CountDownLatch stuck = new CountDownLatch(ROWS);
            AtomicInteger misplaced = new AtomicInteger();
            Shop.Script script = order -> {
                if (!order.customer().equals("stuck")) {
                    others.countDown();
                } else if (others.getCount() > 0) {
                    throw new RetryLaterException(Duration.ofMillis(200));
                } else {
                    misplaced.addAndGet(order.number() == ROWS - stuck.getCount() ? 0 : 1);
                    stuck.countDown();
                }
            };
            try (Shop shop = new Shop(arguments[0], Shop.Plain.class, script, keys)) {
                stuck.await();
                shop.awaitIdle();
            }
            System.out.println((ROWS - misplaced.get()) + " in order, " + misplaced + " out of order");
        }
    }
}
