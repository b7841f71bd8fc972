package io.fastqueue.spring.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fastqueue.broker.LocalDatabase;
import io.fastqueue.spring.jdbc.Shop.Order;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.dao.DataAccessException;

/** The cases on a database server, which can also go down. */
@Timeout(
        value = 2,
        unit = TimeUnit.MINUTES,
        threadMode = Timeout.ThreadMode.SEPARATE_THREAD) // a lock could be for ever
abstract class ServerCases extends JdbcQueueCases {

    abstract LocalDatabase.Product product();

    @Override
    final String newDatabase() throws Exception {
        return Servers.of(product()).createDatabase();
    }

    /** Returns a connection whose open transaction has inserted an order, as that of an instance which froze before its commit. */
    final Connection frozenAfterItsInsert() throws Exception {
        Connection frozen = DriverManager.getConnection(url);
        frozen.setAutoCommit(false);
        try (PreparedStatement insert = frozen.prepareStatement(
                "INSERT INTO fastqueue_element (queue, state, due_at, size, body) VALUES ('orders', 0, 0, 0, ?)")) {
            insert.setBytes(1, "{\"customer\":\"late\",\"number\":1}".getBytes(UTF_8));
            insert.executeUpdate();
        }
        return frozen;
    }

    @Test
    void anInsertThatStaysOpenHoldsUpNoOtherAndIsFoundBeforeItsKeysNext() throws Exception {
        Shop shop = listening(seen::add, "capacity=10000");
        try (Connection frozen = frozenAfterItsInsert()) {
            for (int i = 1; i <= 7; i++) { // long enough for the horizon to go on without it
                shop.orders().tryPushBulk(orders(500, 1));
                eventually().atMost(Duration.ofSeconds(20)).until(() -> shop.count("fastqueue_element") == 0);
                Thread.sleep(1000);
            }
            frozen.commit();
        }
        shop.orders().push(new Order("late", 2));
        shop.awaitIdle();

        assertThat(seen).hasSize(3502).endsWith(new Order("late", 1), new Order("late", 2));
    }

    @Test
    void aRowThatAFrozenInstanceHasLockedHoldsUpOnlyItsKey() throws Exception {
        Shop other = pusher("key=customer");
        other.orders().tryPushBulk(List.of(order(1), order(2), new Order("other", 3)));
        long id = other.jdbc.queryForObject("SELECT MIN(id) FROM fastqueue_element", Long.class);
        String booked = "SELECT number FROM booked ORDER BY number";
        Shop shop;
        try (Connection frozen = DriverManager.getConnection(url);
                Statement statement = frozen.createStatement()) {
            frozen.setAutoCommit(false);
            statement.executeUpdate("DELETE FROM fastqueue_element WHERE id = " + id);
            shop = shop(Shop.Booking.class, seen::add, "key=customer");
            eventually().atMost(Duration.ofSeconds(20)).until(() -> other.count("booked") == 1);
            other.orders().push(new Order("other", 4));
            eventually().atMost(Duration.ofSeconds(20)).until(() -> other.count("booked") == 2);
            assertThat(other.jdbc.queryForList(booked, Integer.class)).containsExactly(3, 4);
            eventually().until(() -> shop.listener().stats().retried() >= 2);
            assertThat(seen).containsOnlyOnce(order(1));
            frozen.commit();
        }
        shop.awaitIdle();

        assertThat(other.jdbc.queryForList(booked, Integer.class)).containsExactly(2, 3, 4);
        assertThat(shop.listener().deadLetters().list()).isEmpty();
    }

    @Test
    void anOutageIsATroubleThatEndsByItselfAndMakesNoDeadLetters() throws Exception {
        Shop shop = shop(Shop.Booking.class, seen::add, "key=customer", "listener.concurrency=3");
        shop.orders().tryPushBulk(orders(2000, 20));
        eventually().until(() -> seen.size() > 100);

        Servers.of(product()).stop();
        try {
            eventually().until(() -> shop.orders().jdbcStats().trouble() != null);
            assertThatThrownBy(() -> shop.orders().push(new Order("c", -1))).isInstanceOf(DataAccessException.class);
        } finally {
            Servers.of(product()).start();
        }
        shop.awaitIdle();

        eventually().until(() -> shop.orders().jdbcStats().trouble() == null);
        assertThat(shop.listener().deadLetters().list()).isEmpty();
        assertThat(shop.jdbc.queryForList("SELECT number FROM booked", Integer.class))
                .hasSize(2000)
                .doesNotHaveDuplicates();
    }
}
