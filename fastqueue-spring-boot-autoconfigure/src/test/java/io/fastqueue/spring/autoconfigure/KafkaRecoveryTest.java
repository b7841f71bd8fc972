package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.spring.autoconfigure.Contexts.Order;
import io.fastqueue.spring.kafka.KafkaQueue;
import io.fastqueue.spring.kafka.NotDurableException.Reason;
import io.fastqueue.worker.Leftover;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.aopalliance.intercept.MethodInterceptor;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.producer.Producer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.kafka.core.ProducerFactory;

/** A queue goes on by itself after an awkward moment, and ends the trouble that it has reported. */
@Tag("long")
class KafkaRecoveryTest extends KafkaFixture {

    /** The text "bad" can be read only once, which a push uses up when it reads its element back. */
    static final class Picky {
        private static final AtomicBoolean badWasRead = new AtomicBoolean();

        private String text = "";

        static Picky of(String text) {
            Picky picky = new Picky();
            picky.text = text;
            return picky;
        }

        public String getText() {
            return text;
        }

        public void setText(String text) {
            if (text.equals("bad") && badWasRead.getAndSet(true)) {
                throw new IllegalArgumentException("Cannot be read");
            }
            this.text = text;
        }
    }

    /** Intercepts the calls to the producers that the queue makes from now on. */
    @SuppressWarnings("unchecked")
    private static void intercept(ApplicationContext context, MethodInterceptor interceptor) {
        ProducerFactory<Object, Object> factory = context.getBean(ProducerFactory.class);
        factory.addPostProcessor(producer -> {
            ProxyFactory proxy = new ProxyFactory(producer);
            proxy.addAdvice(interceptor);
            return (Producer<Object, Object>) proxy.getProxy();
        });
    }

    private static void awaitTrouble(ApplicationContext context, String text) {
        eventually()
                .untilAsserted(
                        () -> assertThat(orders(context).kafkaStats().trouble()).contains(text));
    }

    private static void awaitNoTrouble(ApplicationContext context) {
        eventually()
                .untilAsserted(
                        () -> assertThat(orders(context).kafkaStats().trouble()).isNull());
    }

    @Test
    void theSenderGoesOnIfItsLastRecordIsAcknowledgedJustAsItFindsANewPartition() throws Exception {
        createTopic(1);

        application(
                        "spring.kafka.producer.properties.metadata.max.age.ms=100",
                        "spring.kafka.producer.properties.linger.ms=3600000")
                .run(context -> {
                    intercept(context, call -> {
                        Object result = call.proceed();
                        if (call.getMethod().getName().equals("send")) {
                            gate.countDown();
                        } else if (result instanceof List<?> partitions && partitions.size() == 2) {
                            ((Producer<?, ?>) call.getThis()).flush();
                        }
                        return result;
                    });
                    CompletableFuture<Void> lingering = orders(context).pushDurably(new Order(0));
                    eventually().until(() -> gate.getCount() == 0);
                    admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(2)))
                            .all()
                            .get();
                    assertThat(lingering).succeedsWithin(PATIENCE);

                    assertThat(orders(context).pushDurably(new Order(1))).succeedsWithin(PATIENCE);
                });
    }

    @Test
    void theTroubleOfASilentPartitionEndsWithItsLastRecord() throws Exception {
        createTopic(1);
        AtomicBoolean silent = new AtomicBoolean(true);

        application("spring.kafka.producer.properties.delivery.timeout.ms=1000").run(context -> {
            intercept(
                    context,
                    call -> call.getMethod().getName().equals("send") && silent.get()
                            ? new CompletableFuture<>()
                            : call.proceed());
            CompletableFuture<Void> result = orders(context).pushDurably(new Order(0));
            awaitTrouble(context, "no acknowledgment from [0]");
            silent.set(false);

            assertThat(result).succeedsWithin(PATIENCE);
            awaitNoTrouble(context);
        });
    }

    @Test
    void anUnsendableElementThatCannotBeReadIsKeptAsBytesAndHoldsUpNoOther() throws Exception {
        createTopic(1);

        Picky.badWasRead.set(false);
        application(KEYS + "type=" + Picky.class.getName(), KEYS + "kafka.key=text.substring(4)")
                .run(context -> {
                    KafkaQueue<Object> orders = orders(context);
                    orders.push(Picky.of("first"));
                    orders.push(Picky.of("second"));
                    assertFails(orders.pushDurably(Picky.of("bad")), Reason.UNSENDABLE);
                    assertThat(orders.pushDurably(Picky.of("after"))).succeedsWithin(PATIENCE);
                });

        assertThat(leftovers)
                .<Object>extracting(Leftover::element)
                .containsExactly("{\"text\":\"bad\"}".getBytes(StandardCharsets.UTF_8));
    }

    @Test
    void aLetterThatWasUnwrittenAtAStopBlocksNothingAfterTheNextStart() throws Exception {
        createTopic(1);
        createTopic(topic + "-dlt", 1, Map.of("cleanup.policy", "compact")); // refuses a record without a key
        AtomicBoolean down = new AtomicBoolean(true);

        listening(
                        id -> {
                            if (down.get()) {
                                throw new IOException("The database is down");
                            }
                        },
                        KEYS + "listener.max-dead-letters=1")
                .run(context -> {
                    push(context, 0, 1);
                    awaitTrouble(context, "dead-letter topic");
                    context.stop();
                    down.set(false);
                    context.start();

                    eventually().until(() -> seen.contains(0));
                    awaitNoTrouble(context);
                });
    }
}
