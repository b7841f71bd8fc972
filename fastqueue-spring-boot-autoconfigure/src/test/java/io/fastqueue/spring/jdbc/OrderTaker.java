package io.fastqueue.spring.jdbc;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.fastqueue.spring.jdbc.Shop.Order;
import java.util.Random;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionException;

/**
 * The process that {@link PostgresqlChaosTest} disturbs. It takes orders in transactions, of which it rolls back every fifth or
 * so, and its listener books them. It ends when its standard input does.
 */
final class OrderTaker {

    static final String READY = "#ready";
    static final int WORKERS = 3;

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
                order -> Thread.sleep(10), // so that disturbances often hit a call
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
        int unused = System.in.read();
        System.exit(0);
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
