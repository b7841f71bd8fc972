package io.fastqueue.benchmark;

import io.fastqueue.broker.LocalDatabase;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** Orders that pass through a PostgreSQL server of their own. Each load runs for the warm-up time, and is then measured. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
public class DatabaseBenchmark {

    private static final int PRODUCERS = 8;
    private static final int MAX_AHEAD = 2000;
    private static final int FIRST_BACKLOG = 10_000;

    @Param("LISTENER")
    public DatabaseContender contender;

    @Param("orders")
    public String load;

    /** Those of db-scheduler. */
    @Param("20")
    public int threads;

    private final AtomicLong produced = new AtomicLong();
    private final AtomicLong delivered = new AtomicLong();
    private final AtomicLong sumOfDelivered = new AtomicLong();
    private volatile long deliveredAt;
    private Outbox outbox;
    private JdbcTemplate jdbc;
    private TransactionTemplate transactions;

    @Benchmark
    public void run(Figures figures, BenchmarkParams params) throws Exception {
        long warmup = params.getWarmup().getTime().convertTo(TimeUnit.NANOSECONDS);
        long measurement = params.getMeasurement().getTime().convertTo(TimeUnit.NANOSECONDS);
        try (LocalDatabase server = new LocalDatabase(LocalDatabase.Product.POSTGRESQL)) {
            outbox = Outbox.open(contender, server.createDatabase(), threads, this::deliver);
            try {
                jdbc = outbox.application().bean(JdbcTemplate.class);
                transactions = outbox.application().bean(TransactionTemplate.class);
                jdbc.execute("CREATE TABLE orders (id BIGINT PRIMARY KEY, customer TEXT, items TEXT)");
                switch (load) {
                    case "backlog" -> figures.elements = backlogs(warmup, measurement);
                    case "orders" -> figures.elements = orders(warmup, measurement);
                    default -> figures.p50 = latency(warmup, measurement);
                }
                awaitDelivery();
            } finally {
                outbox.close().run();
            }
        }
        long count = produced.get();
        if (delivered.get() != count || sumOfDelivered.get() != count * (count + 1) / 2) {
            throw new IllegalStateException("What was delivered is not what was pushed");
        }
    }

    private Order next() {
        return Order.numbered(produced.incrementAndGet());
    }

    private void deliver(Order order) {
        deliveredAt = System.nanoTime();
        sumOfDelivered.addAndGet(order.number());
        delivered.incrementAndGet();
    }

    private void awaitDelivery() throws InterruptedException {
        while (delivered.get() < produced.get()) {
            Thread.sleep(1);
        }
    }

    /** Works off ever larger backlogs for the warm-up, and then one that takes about the time of the measurement. */
    private double backlogs(long warmup, long measurement) throws InterruptedException {
        long start = System.nanoTime();
        double perSecond = backlog(FIRST_BACKLOG);
        while (System.nanoTime() - start < warmup) {
            perSecond = backlog((int) perSecond);
        }
        return backlog((int) (perSecond * (double) measurement / 1e9));
    }

    private double backlog(int count) throws InterruptedException {
        outbox.consuming().accept(false);
        for (int left = count; left > 0; left -= 1000) {
            List<Order> orders =
                    Stream.generate(this::next).limit(Math.min(left, 1000)).toList();
            transactions.executeWithoutResult(status -> outbox.push().accept(orders));
        }
        jdbc.execute("VACUUM ANALYZE " + outbox.table());
        long start = System.nanoTime();
        long before = delivered.get();
        outbox.consuming().accept(true);
        awaitDelivery();
        while (!jdbc.queryForList("SELECT 1 FROM " + outbox.table() + " LIMIT 1")
                .isEmpty()) {
            Thread.sleep(1);
        }
        return 1e9 * (double) (delivered.get() - before) / (double) (System.nanoTime() - start);
    }

    private double orders(long warmup, long measurement) throws Exception {
        AtomicBoolean running = new AtomicBoolean(true);
        ExecutorService pool = Executors.newFixedThreadPool(PRODUCERS);
        Runnable producer = () -> {
            while (running.get()) {
                if (produced.get() - delivered.get() > MAX_AHEAD) {
                    LockSupport.parkNanos(1_000_000);
                } else {
                    transactions.executeWithoutResult(status -> placeOrder());
                }
            }
        };
        List<Future<?>> producers = Stream.<Future<?>>generate(() -> pool.submit(producer))
                .limit(PRODUCERS)
                .toList();
        TimeUnit.NANOSECONDS.sleep(warmup);
        long start = System.nanoTime();
        long before = delivered.get();
        TimeUnit.NANOSECONDS.sleep(measurement);
        double perSecond = 1e9 * (double) (delivered.get() - before) / (double) (System.nanoTime() - start);
        running.set(false);
        pool.shutdown();
        for (Future<?> each : producers) {
            each.get();
        }
        return perSecond;
    }

    private void placeOrder() {
        Order order = next();
        jdbc.update("INSERT INTO orders VALUES (?, ?, ?)", order.number(), order.customer(), order.items());
        outbox.push().accept(List.of(order));
    }

    /** Returns the median in microseconds. The pauses are random, so that the commits fall anywhere between two polls. */
    private double latency(long warmup, long measurement) throws InterruptedException {
        Random random = new Random(1);
        List<Long> waits = new ArrayList<>();
        for (long start = System.nanoTime(); System.nanoTime() - start < warmup + measurement; ) {
            Thread.sleep(random.nextInt(100));
            long committedAt = transactions.execute(status -> {
                placeOrder();
                return System.nanoTime();
            });
            awaitDelivery();
            if (committedAt - start > warmup) {
                waits.add(deliveredAt - committedAt);
            }
        }
        Collections.sort(waits);
        return waits.get(waits.size() / 2) / 1e3;
    }
}
