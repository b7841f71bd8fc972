package io.fastqueue.spring.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fastqueue.spring.listener.QueueListener;
import org.junit.jupiter.api.Test;

class H2QueueTest extends JdbcQueueCases {

    @Override
    String newDatabase() {
        return Servers.newH2();
    }

    @Test
    void startUpRefusesWhatADatabaseQueueCannotKeep() {
        assertThatThrownBy(() -> pusher("overflow=drop-oldest")).hasStackTraceContaining("cannot drop its oldest");
        assertThatThrownBy(() -> pusher("fastqueue.jdbc.table-prefix=a;b"))
                .hasStackTraceContaining("is no name in SQL");
        assertThatThrownBy(() -> pusher("jdbc.data-source=absent")).hasStackTraceContaining("no bean named 'absent'");
        assertThatThrownBy(() -> shop(ByNumber.class, seen::add, "key=customer"))
                .hasStackTraceContaining("has another key than the queue");
    }

    static class ByNumber {
        @QueueListener(value = "orders", key = "number")
        public void on(Shop.Order order) {}
    }

    @Test
    void aTransactionOnAnotherDatabaseStoresItsPushesJustBeforeItsCommit() {
        Shop shop = pusher();
        try (Shop elsewhere = new Shop(Servers.newH2(), null, null)) {
            elsewhere.transaction.executeWithoutResult(status -> {
                shop.orders().push(order(1));
                status.setRollbackOnly();
            });
            elsewhere.transaction.executeWithoutResult(status -> {
                shop.orders().push(order(2));
                assertThat(shop.count("fastqueue_element")).isZero();
            });
        }

        assertThat(shop.orders().tryPopBulk(5)).containsExactly(order(2));
    }
}
