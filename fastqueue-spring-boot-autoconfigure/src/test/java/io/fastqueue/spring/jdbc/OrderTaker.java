package io.fastqueue.spring.jdbc;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.fastqueue.spring.jdbc.Shop.Order;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionException;

/**
 * The process that {@link PostgresqlChaosTest} disturbs. It takes orders in transactions, of which it rolls back every fifth or
 * so, and its listener books them. A byte on its standard input makes it freeze in its next call, and the
 * end of that input ends it.
 */
final class OrderTaker {

    static final String READY = "#ready";
    static final String FREEZING = "#freezing";
    static final int WORKERS = 3;

    private static final AtomicBoolean SHOULD_FREEZE = new AtomicBoolean();

    /** Holds the customer's lock until the commit, so that a customer's orders are numbered in the order of their commits. */
    private static final String PLACE = """
            INSERT INTO placed (customer)
            SELECT name FROM customer ORDER BY random() LIMIT 1 FOR UPDATE SKIP LOCKED
            RETURNING customer, number""";

    private OrderTaker() {}

    /** Takes the database's URL and a seed. */
    public static void main(String[] arguments) throws Exception {
        ((Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).setLevel(Level.INFO);
        Shop shop = new Shop(
                arguments[0],
                Shop.Booking.class,
                order -> whileBooking(),
                "key=customer",
                "capacity=100000",
                "listener.concurrency=" + WORKERS);
        shop.context.registerShutdownHook();
        Random random = new Random(Long.parseLong(arguments[1]));
        JdbcQueue<Order> orders = shop.orders();
        Thread taker = new Thread(() -> takeOrders(shop, orders, random), "taker");
        taker.setDaemon(true);
        taker.start();
        System.out.println(READY);
        while (System.in.read() >= 0) {
            SHOULD_FREEZE.set(true);
        }
        System.exit(0);
    }

    private static void whileBooking() throws Exception {
        if (SHOULD_FREEZE.getAndSet(false)) {
            System.out.println(FREEZING);
            OrderTakerProcess.signal(ProcessHandle.current().pid(), "STOP");
        }
        Thread.sleep(10); // so that disturbances often hit a call
    }

    private static void takeOrders(Shop shop, JdbcQueue<Order> orders, Random random) {
        try {
            while (!orders.isClosed()) {
                Thread.sleep(random.nextInt(20));
                takeOrder(shop, orders, random.nextInt(5) == 0);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static void takeOrder(Shop shop, JdbcQueue<Order> orders, boolean rollsBack) {
        try {
            shop.transaction.executeWithoutResult(status -> {
                for (Order order :
                        shop.jdbc.query(PLACE, (row, unused) -> new Order(row.getString(1), row.getInt(2)))) {
                    if (!orders.push(order) || rollsBack) {
                        status.setRollbackOnly();
                    }
                }
            });
        } catch (DataAccessException | TransactionException outage) {
            System.out.println("The table says whether this order was placed: " + outage);
        }
    }
}
