package io.fastqueue.spring.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fastqueue.Refusal;
import io.fastqueue.internal.backend.BackedQueue;
import io.fastqueue.internal.backend.KeyBacklog;
import io.fastqueue.spring.jdbc.Shop.Order;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.RecordedException;
import io.fastqueue.worker.Retry;
import io.fastqueue.worker.RetryLaterException;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** What a jdbc queue does on every database. */
abstract class JdbcQueueCases {

    final List<Order> seen = new CopyOnWriteArrayList<>();
    private final List<Shop> shops = new ArrayList<>();
    String url;

    abstract String newDatabase() throws Exception;

    @BeforeEach
    void createDatabase() throws Exception {
        url = newDatabase();
    }

    @AfterEach
    void closeShops() {
        shops.forEach(Shop::close);
    }

    final Shop shop(Class<?> listener, Shop.Script script, String... keys) {
        Shop shop = new Shop(url, listener, script, keys);
        shops.add(shop);
        shop.jdbc.execute("CREATE TABLE IF NOT EXISTS booked (number INTEGER)");
        return shop;
    }

    final Shop pusher(String... keys) {
        return shop(null, null, keys);
    }

    final Shop listening(Shop.Script script, String... keys) {
        return shop(Shop.Plain.class, script, keys);
    }

    static ConditionFactory eventually() {
        return Awaitility.await().atMost(Duration.ofMinutes(1)).pollInterval(Duration.ofMillis(10));
    }

    static Order order(int number) {
        return new Order("c", number);
    }

    static List<Order> orders(int count, int customers) {
        return IntStream.range(0, count)
                .mapToObj(i -> new Order("c" + i % customers, i))
                .toList();
    }

    static void assertEachCustomerInOrder(List<Order> orders) {
        orders.stream()
                .collect(Collectors.groupingBy(Order::customer, Collectors.mapping(Order::number, Collectors.toList())))
                .forEach((customer, numbers) -> assertThat(numbers).as(customer).isSorted());
    }

    @Test
    void aPushCommitsAndRollsBackWithItsTransaction() {
        Shop shop = pusher();
        TransactionTemplate nested = new TransactionTemplate(shop.manager);
        nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);

        shop.transaction.executeWithoutResult(status -> {
            shop.orders().push(order(1));
            status.setRollbackOnly();
        });
        shop.transaction.executeWithoutResult(status -> {
            shop.orders().push(order(2));
            nested.executeWithoutResult(inner -> {
                shop.orders().push(order(3));
                inner.setRollbackOnly();
            });
            shop.orders().tryPushBulk(List.of(order(4), order(5)));
        });

        assertThat(shop.orders().size()).isEqualTo(3);
        assertThat(shop.orders().tryPopBulk(10)).containsExactly(order(2), order(4), order(5));
    }

    @Test
    void aCommitThatFailsAfterTheInsertLeavesNoRow() {
        Shop shop = pusher();
        shop.manager.addListener(new TransactionExecutionListener() {
            @Override
            public void beforeCommit(TransactionExecution transaction) {
                assertThat(shop.count("fastqueue_element")).isOne();
                throw new IllegalStateException("vetoed");
            }
        });

        assertThatThrownBy(() -> shop.transaction.executeWithoutResult(
                        status -> shop.orders().push(order(1))))
                .hasMessage("vetoed");

        assertThat(shop.count("fastqueue_element")).isZero();
        assertThat(shop.orders().size()).isZero();
    }

    @Test
    void aPushThatCannotBeStoredRollsItsTransactionBack() {
        Shop shop = pusher();
        shop.jdbc.execute("ALTER TABLE fastqueue_element ADD CONSTRAINT refuse CHECK (size < 0)");

        assertThatThrownBy(() -> shop.transaction.executeWithoutResult(status -> {
                    shop.jdbc.update("INSERT INTO booked (number) VALUES (1)");
                    shop.orders().push(order(1));
                }))
                .isInstanceOf(DataAccessException.class);

        assertThat(shop.count("booked")).isZero();
        assertThat(shop.orders().size()).isZero();
    }

    @Test
    void aPushInAReadOnlyTransactionIsCommittedAtOnce() {
        Shop shop = pusher();
        shop.transaction.setReadOnly(true);

        shop.transaction.executeWithoutResult(status -> {
            shop.orders().push(order(1));
            status.setRollbackOnly();
        });

        assertThat(shop.count("fastqueue_element")).isOne();
    }

    @Test
    void aTransactionalListenerFinishesTheElementInItsTransaction() throws Exception {
        AtomicReference<Shop> self = new AtomicReference<>();
        List<Integer> rowsAtCommit = new CopyOnWriteArrayList<>();
        Shop shop = shop(
                Shop.Booking.class,
                order -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void beforeCommit(boolean readOnly) {
                        rowsAtCommit.add(self.get().count("fastqueue_element"));
                    }
                }));
        self.set(shop);

        shop.orders().push(order(1));
        shop.awaitIdle();

        assertThat(rowsAtCommit).containsExactly(0);
        assertThat(shop.count("booked")).isOne();
    }

    @Test
    void theElementsThatANewerOneHasReplacedAreGoneBeforeItsTransactionCommits() throws Exception {
        Shop other = pusher("key=customer");
        other.orders().tryPushBulk(orders(100, 1));
        List<Integer> olderAtCommit = new CopyOnWriteArrayList<>();
        Shop.Script script =
                order -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void beforeCommit(boolean readOnly) {
                        olderAtCommit.add(other.count("fastqueue_element") - (100 - order.number()));
                    }
                });

        Shop shop = shop(Shop.Booking.class, script, "key=customer", "listener.coalesce=1ms");

        shop.awaitIdle();
        assertThat(shop.listener().stats().coalesced()).isPositive();
        assertThat(olderAtCommit).containsOnly(0);
    }

    @Test
    void workOnAnElementThatAnotherInstanceHasFinishedIsRolledBack() throws Exception {
        Shop other = pusher();
        Shop shop = shop(Shop.Booking.class, order -> {
            seen.add(order);
            if (order.number() == 1) {
                long id = other.jdbc.queryForObject("SELECT MIN(id) FROM fastqueue_element", Long.class);
                other.jdbc.update("DELETE FROM fastqueue_element WHERE id = ?", id);
            }
        });

        shop.orders().tryPushBulk(orders(100, 1).subList(1, 100));
        shop.awaitIdle();

        assertThat(seen).isEqualTo(orders(100, 1).subList(1, 100));
        assertThat(shop.jdbc.queryForList("SELECT number FROM booked", Integer.class))
                .hasSize(98)
                .doesNotContain(1);
    }

    @Test
    void aCheckedExceptionThatCommitsDoesNotFinishTheElement() throws Exception {
        Shop shop = shop(Shop.Booking.class, order -> {
            throw new IOException("not sent");
        });

        shop.orders().push(order(1));
        shop.awaitIdle();

        assertThat(shop.listener().deadLetters().list())
                .extracting(DeadLetter::element)
                .containsExactly(order(1));
    }

    @Test
    void instancesShareTheKeysAndHandThemOverInOrder() throws Exception {
        String[] keys = {"key=customer", "listener.concurrency=3"};
        Set<String> working = ConcurrentHashMap.newKeySet();
        Function<String, Shop> start = name -> listening(
                order -> {
                    working.add(name);
                    seen.add(order);
                    Thread.sleep(1);
                },
                keys);
        Shop first = start.apply("first");
        List<Order> all = orders(3000, 50);
        first.orders().tryPushBulk(all.subList(0, 1000));
        Shop second = start.apply("second");
        eventually().until(() -> second.orders().jdbcStats().partitions() == 16);
        first.orders().tryPushBulk(all.subList(1000, 3000));
        eventually().until(() -> working.size() == 2);

        first.close();
        second.awaitIdle();

        assertThat(seen).hasSize(3000).doesNotHaveDuplicates();
        assertEachCustomerInOrder(seen);
    }

    @Test
    void oneWorkerWithoutAKeyMeansOneInstanceAtATimeInOrder() throws Exception {
        Shop.Script slowly = order -> {
            seen.add(order);
            Thread.sleep(1);
        };
        Shop first = listening(slowly);
        Shop second = listening(slowly);
        eventually().until(() -> second.orders().jdbcStats().instances() == 2);
        assertThat(second.orders().jdbcStats().partitions()).isZero();
        second.orders().tryPushBulk(orders(500, 1));
        eventually().until(() -> !seen.isEmpty());

        first.close();
        second.awaitIdle();

        assertThat(seen).isEqualTo(orders(500, 1));
    }

    @Test
    void aRowThatCommitsLateIsFoundBeforeItsKeysNext() throws Exception {
        Shop shop = listening(seen::add);
        try (Connection late = shop.pool.getConnection()) {
            late.setAutoCommit(false);
            try (PreparedStatement insert = late.prepareStatement(
                    "INSERT INTO fastqueue_element (queue, state, due_at, size, body) VALUES ('orders', 0, 0, 0, ?)")) {
                insert.setBytes(1, "{\"customer\":\"late\",\"number\":1}".getBytes(UTF_8));
                insert.executeUpdate();
            }
            for (int i = 0; i < 30; i++) { // long enough for the horizon to pass the row, if it could
                shop.orders().push(order(i));
                Thread.sleep(100);
            }
            eventually().until(() -> seen.size() == 30);
            late.commit();
        }
        shop.orders().push(new Order("late", 2));
        shop.awaitIdle();

        assertThat(seen).hasSize(32).endsWith(new Order("late", 1), new Order("late", 2));
    }

    @Test
    void attemptsAndDueTimesPassToTheNextInstance() throws Exception {
        String[] keys = {
            "key=customer",
            "listener.retry.max-attempts=3",
            "listener.retry.backoff=1h",
            "listener.retry.max-backoff=1h"
        };
        Shop first = listening(
                order -> {
                    seen.add(order);
                    throw new IllegalStateException();
                },
                keys);
        first.orders().tryPushBulk(List.of(order(1), order(2)));
        eventually().until(() -> seen.size() == 1);
        first.close();

        Shop second = listening(seen::add, keys);
        second.orders().push(new Order("other", 3));
        eventually().until(() -> seen.size() == 2);
        second.close();
        assertThat(seen).containsExactly(order(1), new Order("other", 3));

        pusher().jdbc.update("UPDATE fastqueue_element SET retry_at = 1 WHERE retry_at > 0"); // the hour passes
        List<Integer> attempts = new CopyOnWriteArrayList<>();
        listening(order -> attempts.add(Retry.currentAttempt()), keys).awaitIdle();
        assertThat(attempts).containsExactly(2, 1);
    }

    @Test
    void anyInstanceListsReplaysAndDiscardsTheDeadLetters() throws Exception {
        AtomicBoolean broken = new AtomicBoolean(true);
        Shop.Script script = order -> {
            if (broken.get()) {
                throw new IllegalStateException("it's \0 broken \uD83D\uDE00", new IOException("No stock"));
            }
            seen.add(order);
        };
        Shop first = listening(script);
        Shop second = listening(script);
        first.orders().tryPushBulk(orders(3, 1));
        first.awaitIdle();

        List<DeadLetter<Order>> listed = second.listener().deadLetters().list();
        assertThat(listed).extracting(DeadLetter::element).isEqualTo(orders(3, 1));
        assertThat(listed.get(0).error())
                .hasMessage("it's \0 broken \uD83D\uDE00")
                .rootCause()
                .hasMessage("No stock")
                .returns(IOException.class.getName(), RecordedException::classNameOf);
        broken.set(false);
        assertThat(second.listener().deadLetters().discard(List.of(listed.get(1).id())))
                .isOne();
        assertThat(second.listener().deadLetters().replay()).isEqualTo(2);
        assertThat(first.listener().deadLetters().replay()).isZero();
        second.awaitIdle();

        assertThat(seen).extracting(Order::number).containsExactly(0, 2);
        assertThat(first.count("fastqueue_element")).isZero();
    }

    @Test
    void aRowThatCannotBeDecodedBecomesADeadLetter() throws Exception {
        Shop writer = pusher();
        writer.orders().tryPushBulk(orders(2, 1));
        long id = writer.jdbc.queryForObject("SELECT MIN(id) FROM fastqueue_element", Long.class);
        writer.jdbc.update("UPDATE fastqueue_element SET body = ? WHERE id = ?", new byte[] {1, 2}, id);

        Shop shop = listening(seen::add);
        shop.awaitIdle();

        assertThat(seen).extracting(Order::number).containsExactly(1);
        assertThat(shop.listener().deadLetters().list()).extracting("element").containsExactly(new byte[] {1, 2});
    }

    @Test
    void largeAndSmallElementsKeepTheirOrder() throws Exception {
        List<Order> mixed = IntStream.range(0, 40)
                .mapToObj(i -> new Order("x".repeat(i % 3 * 150_000), i))
                .toList();
        Shop shop = listening(seen::add);

        assertThat(shop.orders().tryPushBulk(mixed)).isEqualTo(40);
        shop.awaitIdle();

        assertThat(seen.equals(mixed)).isTrue();
    }

    @Test
    void theLimitsAreAboutTheBacklogOfAllInstances() {
        String[] keys = {"capacity=8192", "key=customer", "max-per-key=5000"};
        Shop first = pusher(keys);
        Shop second = pusher(keys);

        assertThat(first.orders().tryPushBulk(orders(6000, 1))).isEqualTo(5000);
        eventually().until(() -> second.orders().size() == 5000);

        assertThat(second.orders().push(new Order("c0", 1))).isFalse();
        assertThat(second.orders().tryPushBulk(Collections.nCopies(4000, order(1))))
                .isEqualTo(3192);
        assertThat(second.orders().stats().rejected(Refusal.KEY)).isOne();
        assertThat(second.orders().stats().rejected(Refusal.FULL)).isEqualTo(808);
    }

    @Test
    void aDelayedElementJoinsTheEndWhenItIsDue() throws Exception {
        Shop shop = listening(seen::add, "key=customer");
        long start = System.nanoTime();

        shop.orders().pushAfter(order(1), Duration.ofDays(365));
        shop.transaction.executeWithoutResult(status -> {
            shop.orders().pushAfter(order(2), Duration.ofMillis(500));
            shop.orders().push(order(3));
        });
        eventually().until(() -> seen.size() == 2);

        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(500));
        assertThat(seen).containsExactly(order(3), order(2));
        shop.awaitIdle();
        eventually()
                .until(() ->
                        shop.orders().stats().delayed() == 1 && shop.orders().size() == 1);
    }

    @Test
    void anyInstanceShowsAndDiscardsAKey() throws Exception {
        String dead = "O'Neil \0 \uD83D\uDE00" + "x".repeat(300);
        Shop shop = listening(
                order -> {
                    if (order.number() == 1) {
                        throw new RetryLaterException(Duration.ofHours(1));
                    }
                    seen.add(order);
                },
                "key=customer");
        Shop other = pusher("key=customer");
        KeyBacklog keys = BackedQueue.backendOf((BackedQueue) other.orders()).keys();
        other.orders().tryPushBulk(List.of(new Order(dead, 1), new Order(dead, 2), order(3)));
        other.orders().pushAfter(new Order(dead, 4), Duration.ofHours(2));
        eventually()
                .until(() ->
                        keys.largest(5).size() == 1 && keys.largest(1).get(0).lastError() != null);

        KeyBacklog.Figures figures = keys.largest(1).get(0);
        assertThat(figures.key()).startsWith("O'Neil \0 \uD83D\uDE00xxx");
        assertThat(figures.count()).isEqualTo(3);
        assertThat(figures.lastError()).isEqualTo(RetryLaterException.class.getName());
        assertThat(figures.nextDueAt()).isAfter(Instant.now().plus(Duration.ofMinutes(50)));
        assertThat(keys.discard(dead)).isEqualTo(3);

        other.orders().push(new Order(dead, 5));
        shop.awaitIdle();
        assertThat(seen).extracting(Order::number).containsExactly(3, 5);
    }

    @Test
    @SuppressWarnings("try")
    void itGoesOnWhileTheApplicationHoldsItsWholePool() throws Exception {
        Shop other = pusher();
        Shop shop = listening(seen::add);
        try (Connection a = shop.pool.getConnection();
                Connection b = shop.pool.getConnection();
                Connection c = shop.pool.getConnection();
                Connection d = shop.pool.getConnection()) {
            other.orders().push(order(1));
            shop.awaitIdle();
        }

        assertThat(seen).containsExactly(order(1));
        assertThat(shop.pool.getHikariPoolMXBean().getActiveConnections()).isZero();
    }

    @Test
    void startUpStopsWithTheRemedyForMissingOrNewerTables() {
        assertThatThrownBy(() -> pusher("fastqueue.jdbc.initialize-schema=never"))
                .hasStackTraceContaining("cannot be read")
                .hasStackTraceContaining("io/fastqueue/spring/jdbc/schema-");

        Shop shop = pusher("fastqueue.jdbc.table-prefix=mine_");
        shop.jdbc.update("UPDATE mine_schema SET version = 2");

        assertThatThrownBy(() -> pusher("fastqueue.jdbc.table-prefix=mine_"))
                .hasStackTraceContaining("mine_schema has version 2")
                .hasStackTraceContaining("Upgrade fastqueue");
    }
}
