package io.fastqueue.spring.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.RecordedException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/** What a Kafka queue hands over at the end of a transaction. */
class KafkaUndeliveredPushTest extends KafkaFixture {

    /** Every amount can be written, but one above the limit cannot be read. */
    public static final class Payment {
        private static volatile int limit;

        private int amount;

        public int getAmount() {
            return amount;
        }

        public void setAmount(int amount) {
            if (amount > limit) {
                throw new IllegalArgumentException("Too much");
            }
            this.amount = amount;
        }
    }

    private static Payment payment(int amount) {
        Payment payment = new Payment();
        payment.amount = amount;
        return payment;
    }

    @Test
    void withADiskAPushInDoubtIsADeadLetterWhoseReplaySendsIt(@TempDir Path directory) throws Exception {
        createTopic(1);
        @SuppressWarnings("serial")
        JdbcTransactionManager losingAnswers = new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")) {
            @Override
            protected void doCommit(DefaultTransactionStatus status) {
                throw new TransactionSystemException("Connection reset");
            }
        };
        String disk = KEYS + "disk.directory=" + directory;
        application(disk)
                .run(context -> assertThatThrownBy(() -> new TransactionTemplate(losingAnswers)
                                .executeWithoutResult(status -> orders(context).push(new Contexts.Order(7))))
                        .isInstanceOf(TransactionSystemException.class));

        listening(id -> {}, disk).run(context -> {
            assertThat(orders(context).unsendable().list()).singleElement().satisfies(letter -> {
                assertThat(letter.element()).isEqualTo(new Contexts.Order(7));
                assertThat(RecordedException.classNameOf(letter.error())).endsWith("InDoubtException");
            });
            assertThat(values(topic)).isEmpty();

            assertThat(Contexts.listeners(context).of("orders").deadLetters().replay())
                    .isOne();
            eventually().untilAsserted(() -> assertThat(seen).containsExactly(7));
        });
    }

    @Test
    void anElementThatCannotBeReadIsHandedOverAsBytesWithTheOthers() {
        Payment.limit = 2;
        application(KEYS + "type=" + Payment.class.getName()).run(context -> {
            new TransactionTemplate(new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")))
                    .executeWithoutResult(status -> {
                        assertThat(orders(context).push(payment(1))).isTrue();
                        assertThat(orders(context).push(payment(2))).isTrue();
                        Payment.limit = 1; // only now, since a push reads its JSON back
                        orders(context).close();
                    });
            assertThat(leftovers)
                    .<Object>extracting(Leftover::element)
                    .satisfiesExactly(
                            first -> assertThat(first).hasFieldOrPropertyWithValue("amount", 1),
                            second -> assertThat(second).isEqualTo("{\"amount\":2}".getBytes(UTF_8)));
        });
    }
}
