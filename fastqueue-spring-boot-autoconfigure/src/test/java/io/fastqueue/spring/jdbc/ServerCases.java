package io.fastqueue.spring.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fastqueue.broker.LocalDatabase;
import io.fastqueue.spring.jdbc.Shop.Order;
import org.junit.jupiter.api.Test;
import org.springframework.dao.DataAccessException;

/** The cases on a database server, which can also go down. */
abstract class ServerCases extends JdbcQueueCases {

    abstract LocalDatabase.Product product();

    @Override
    final String newDatabase() throws Exception {
        return Servers.of(product()).createDatabase();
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
