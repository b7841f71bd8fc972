package io.fastqueue.spring.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fastqueue.spring.listener.QueueListener;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.TransactionSystemException;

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

    @Test
    void aLostConnectionCostsNoAttemptButASlowQueryDoes() throws Exception {
        Shop shop = listening(order -> {
            seen.add(order);
            TransactionSystemException rollback =
                    new TransactionSystemException("rollback failed", new SQLException("Connection is closed"));
            switch (seen.size()) {
                case 1 -> rollback.initApplicationException(new SQLException("broken", "08006"));
                case 2 -> {} // the commit has failed
                case 3 -> {
                    return;
                }
                default ->
                    rollback.initApplicationException(
                            new SQLException("too slow", "08006", new SocketTimeoutException()));
            }
            throw rollback;
        });

        shop.orders().tryPushBulk(List.of(order(1), order(2)));

        shop.awaitIdle();
        assertThat(seen).containsExactly(order(1), order(1), order(1), order(2));
        assertThat(shop.listener().deadLetters().list()).extracting("element").containsExactly(order(2));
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
