package io.fastqueue.spring.jdbc;

import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fastqueue.broker.LocalDatabase;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/**
 * Three processes take and book orders, while they are killed, frozen and redeployed 51 times and the database crashes. The
 * first three disturbances come one at a time, so that each hand-over can be timed. The others overlap.
 *
 * <p>The seed decides each process's disturbances and pauses. {@code -Dchaos.seed} sets another.
 */
@Tag("long")
class PostgresqlChaosTest {

    private static final long SEED = Long.getLong("chaos.seed", 1);
    private static final int PROCESSES = 3;
    private static final int CUSTOMERS = 64;
    private static final int LONGER_THAN_A_LEASE_MILLIS = 14_000;

    private enum Disturbance {
        KILL(4),
        REDEPLOY(4),
        SHORT_FREEZE(7),
        LONG_FREEZE(1),
        DATABASE_CRASH(1);

        final int timesPerProcess;

        Disturbance(int timesPerProcess) {
            this.timesPerProcess = timesPerProcess;
        }
    }

    /** Has the processes' logs. */
    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path directory;

    private final Random random = new Random(SEED);
    private final List<OrderTakerProcess> processes = new ArrayList<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();

    /** An application cannot start without its database. So starts have the read lock, and a crash has the write lock. */
    private final ReadWriteLock outage = new ReentrantReadWriteLock();

    private LocalDatabase server;
    private JdbcTemplate jdbc;

    @BeforeEach
    void start() throws Exception {
        server = Servers.of(LocalDatabase.Product.POSTGRESQL);
        String url = server.createDatabase();
        jdbc = new JdbcTemplate(new DriverManagerDataSource(url));
        jdbc.execute("""
                CREATE TABLE customer AS SELECT 'customer-' || n AS name FROM generate_series(1, %d) n;
                CREATE TABLE placed (number SERIAL, customer TEXT, at TIMESTAMPTZ DEFAULT clock_timestamp());
                CREATE TABLE booked (id SERIAL, number INTEGER, at TIMESTAMPTZ DEFAULT clock_timestamp())
                """.formatted(CUSTOMERS));
        for (int i = 0; i < PROCESSES; i++) {
            processes.add(new OrderTakerProcess(url, directory, random.nextLong()));
        }
        for (OrderTakerProcess process : processes) {
            process.awaitReady();
        }
    }

    @AfterEach
    void stop() throws InterruptedException {
        threads.shutdownNow();
        try {
            assertThat(threads.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
        } finally {
            processes.forEach(OrderTakerProcess::close);
        }
    }

    @Test
    void everyCommittedOrderIsBookedOnceInItsKeysOrderAndNoOther() throws Exception {
        eachKindOfLossIsReplacedInTime();

        int before = count("booked");
        disturbAllAtOnce();
        int bookedMeanwhile = count("booked") - before;
        jdbc.update("DELETE FROM customer"); // which ends the orders
        eventually().until(() -> count("fastqueue_element WHERE state <> 2") == 0);
        for (OrderTakerProcess process : processes) {
            process.stopCleanly();
        }

        System.out.printf(
                "Seed %d: %d orders, %d booked amid the disturbances%n", SEED, count("placed"), bookedMeanwhile);
        assertThat(jdbc.queryForList("SELECT error_class FROM fastqueue_element", String.class))
                .as("dead letters")
                .isEmpty();
        assertThat(numbers("SELECT number FROM placed EXCEPT SELECT number FROM booked"))
                .as("lost")
                .isEmpty();
        assertThat(numbers("SELECT number FROM booked EXCEPT SELECT number FROM placed"))
                .as("booked, but never committed")
                .isEmpty();
        assertThat(numbers("SELECT number FROM booked GROUP BY number HAVING COUNT(*) > 1"))
                .as("booked twice")
                .isEmpty();
        assertThat(numbers("""
                        SELECT number FROM (
                            SELECT number, LAG(number) OVER (PARTITION BY customer ORDER BY id) AS previous
                            FROM booked JOIN placed USING (number)) pairs
                        WHERE number < previous"""))
                .as("booked after a later order of its customer")
                .isEmpty();
        assertThat(bookedMeanwhile).as("booked amid the disturbances").isGreaterThan(500);
        assertThat(count("placed")).as("committed, of all orders").isLessThan(lastOrder() * 9 / 10);
    }

    /** The bounds leave room for a busy machine. That of the clean stop is still too short for a lease to expire. */
    private void eachKindOfLossIsReplacedInTime() throws Exception {
        OrderTakerProcess victim = processes.get(0);

        int since = awaitCalm();
        victim.stopCleanly();
        Duration stopped = longestWaitSince(since, 0);
        restart(victim);

        since = awaitCalm();
        victim.kill();
        Duration killed = longestWaitSince(since, 0);
        restart(victim);

        since = awaitCalm();
        victim.freezeInACall(); // which it finishes after another process has booked that order
        // Each of its threads may have frozen in a transaction that has a lock on one customer or one customer's order.
        Duration frozen = longestWaitSince(since, OrderTaker.WORKERS + 1);
        victim.thaw();

        System.out.printf(
                "The longest wait was %d ms at a clean stop, %d ms at a kill and %d ms at a freeze%n",
                stopped.toMillis(), killed.toMillis(), frozen.toMillis());
        assertThat(stopped).isLessThan(Duration.ofSeconds(8));
        assertThat(killed).isBetween(Duration.ofSeconds(1), Duration.ofSeconds(30));
        assertThat(frozen).isBetween(Duration.ofSeconds(1), Duration.ofSeconds(30));
    }

    /** Waits until every process has partitions and no customer is behind, and returns the number of the last order. */
    private int awaitCalm() {
        eventually()
                .until(() -> count("fastqueue_lease WHERE claimed <> 0 AND to_timestamp(expires_at / 1000.0) > now()")
                        == PROCESSES);
        awaitNewBookings(0);
        return lastOrder();
    }

    /** Waits for the others to take over, and returns the longest time from placing to booking among the later orders. */
    private Duration longestWaitSince(int order, int customersHeldUp) {
        awaitNewBookings(customersHeldUp);
        String query = "SELECT MAX(EXTRACT(EPOCH FROM booked.at - placed.at)) * 1000"
                + " FROM placed JOIN booked USING (number) WHERE number > ?";
        return Duration.ofMillis(jdbc.queryForObject(query, Double.class, order).longValue());
    }

    /** Waits until all customers but a few have placed a further order, and that has been booked. */
    private void awaitNewBookings(int customersHeldUp) {
        String served = "(SELECT DISTINCT customer FROM placed JOIN booked USING (number) WHERE number > " + lastOrder()
                + ") served";
        eventually().until(() -> count(served) >= CUSTOMERS - customersHeldUp);
    }

    private void disturbAllAtOnce() throws Exception {
        List<Future<?>> results = new ArrayList<>();
        for (OrderTakerProcess process : processes) {
            Random own = new Random(random.nextLong());
            results.add(threads.submit(() -> {
                for (Disturbance disturbance : plan(own)) {
                    Thread.sleep(300 + own.nextInt(1200));
                    disturb(process, disturbance, own);
                }
                return null;
            }));
        }
        for (Future<?> result : results) {
            result.get();
        }
    }

    private static List<Disturbance> plan(Random random) {
        List<Disturbance> plan = new ArrayList<>();
        Stream.of(Disturbance.values()).forEach(each -> plan.addAll(nCopies(each.timesPerProcess, each)));
        Collections.shuffle(plan, random);
        return plan;
    }

    private void disturb(OrderTakerProcess process, Disturbance disturbance, Random random) throws Exception {
        System.out.printf(
                "%tT %s of process %d%n", System.currentTimeMillis(), disturbance, processes.indexOf(process));
        switch (disturbance) {
            case KILL -> {
                process.kill();
                restart(process);
            }
            case REDEPLOY -> {
                process.stopCleanly();
                restart(process);
            }
            case SHORT_FREEZE -> freeze(process, 100 + random.nextInt(1500));
            case LONG_FREEZE -> freeze(process, LONGER_THAN_A_LEASE_MILLIS);
            case DATABASE_CRASH -> crashDatabase();
        }
    }

    private static void freeze(OrderTakerProcess process, int millis) throws Exception {
        process.freeze();
        Thread.sleep(millis);
        process.thaw();
    }

    private void restart(OrderTakerProcess process) throws Exception {
        Lock lock = outage.readLock();
        lock.lockInterruptibly();
        try {
            process.start();
            process.awaitReady();
        } finally {
            lock.unlock();
        }
    }

    private void crashDatabase() throws Exception {
        Lock lock = outage.writeLock();
        lock.lockInterruptibly();
        try {
            server.stop();
            server.start();
        } finally {
            lock.unlock();
        }
    }

    /** Returns the highest number so far, whether its order has been committed or not. */
    private int lastOrder() {
        return numbers("SELECT last_value FROM placed_number_seq").get(0);
    }

    private int count(String rows) {
        return numbers("SELECT COUNT(*) FROM " + rows).get(0);
    }

    private List<Integer> numbers(String query) {
        return jdbc.queryForList(query, Integer.class);
    }

    private static ConditionFactory eventually() {
        return await().atMost(Duration.ofMinutes(2)).pollInterval(Duration.ofMillis(250));
    }
}
