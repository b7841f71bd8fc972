package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.fastqueue.Refusal;
import io.fastqueue.spring.autoconfigure.Contexts.Order;
import io.fastqueue.spring.internal.actuate.FastqueueEndpoint;
import io.fastqueue.spring.kafka.KafkaQueue;
import io.fastqueue.spring.kafka.KafkaStats;
import io.fastqueue.spring.kafka.NotDurableException.Reason;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.Leftover;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.junit.jupiter.api.Test;

class KafkaPushTest extends KafkaFixture {

    record Fragile(String text) {
        @Override
        public String text() {
            if (text.equals("bad")) {
                throw new IllegalStateException("Cannot be written");
            }
            return text;
        }
    }

    @Test
    void aShutdownFlushesInOrderAndAPusherJoinsNoGroup() throws Exception {
        createTopic(1);

        application().run(context -> push(context, 0, 50_000));

        assertThat(values(topic))
                .isEqualTo(ids(0, 50_000).stream().map(KafkaFixture::json).toList());
        assertThat(leftovers).isEmpty();
        assertThat(admin.listGroups().all().get())
                .extracting(GroupListing::groupId)
                .doesNotContain(group);
    }

    @Test
    void aDurablePushIsInTheTopicWhenItsResultCompletes() {
        application("spring.kafka.producer.properties.linger.ms=300").run(context -> {
            orders(context).pushDurably(new Order(1)).get();

            assertThat(values(topic)).containsExactly(json(1));
            assertThat(orders(context).kafkaStats())
                    .extracting(KafkaStats::sent, KafkaStats::unsent)
                    .containsExactly(1L, 0L);

            orders(context).close();
            assertFails(orders(context).pushDurably(new Order(2)), Reason.REFUSED);
            assertThat(orders(context).waitPop(PATIENCE)).isNull();
        });
    }

    @Test
    void whatCannotBeSerialisedOrIsTooLargeIsKeptAndItsNeighboursGoOn() throws Exception {
        createTopic(topic, 1, Map.of("max.message.bytes", "100000"));
        List<Fragile> unsendable =
                List.of(new Fragile("bad"), new Fragile("x".repeat(2 << 20)), new Fragile("y".repeat(200_000)));

        application(KEYS + "type=" + Fragile.class.getName()).run(context -> {
            KafkaQueue<Object> orders = orders(context);
            List<CompletableFuture<Void>> results = new ArrayList<>();
            for (Fragile element : unsendable) {
                orders.push(new Fragile("before"));
                results.add(orders.pushDurably(element));
            }
            orders.pushDurably(new Fragile("after")).get();

            results.forEach(result -> assertFails(result, Reason.UNSENDABLE));
            assertThat(orders.unsendable().list())
                    .hasSize(3)
                    .last()
                    .extracting(DeadLetter::error)
                    .isInstanceOf(RecordTooLargeException.class);
            assertThat(context.getBean(FastqueueEndpoint.class)
                            .change("orders", null, null, null, "replay")
                            .getBody())
                    .containsEntry("replayed", 3);
        });

        assertThat(values(topic))
                .map(value -> JsonPath.<String>read(value, "text"))
                .containsExactly("before", "before", "before", "after");
        assertThat(leftovers).extracting(Leftover::kind).containsOnly(Leftover.Kind.DEAD_LETTER);
        assertThat(leftovers.stream().map(left -> unsendable.indexOf(left.element())))
                .containsExactly(0, 1, 2);
    }

    @Test
    void aRecordThatItsTopicRefusesIsKept() throws Exception {
        createTopic(topic, 1, Map.of("cleanup.policy", "compact"));

        application().run(context -> assertFails(orders(context).pushDurably(new Order(1)), Reason.UNSENDABLE));

        assertThat(leftovers).hasSize(1);
    }

    @Test
    void theByteBudgetMeasuresElementsAndNotRecords() {
        application(KEYS + "type=java.lang.String", KEYS + "max-bytes=10").run(context -> {
            assertThat(orders(context).push("more than ten bytes")).isFalse();
            assertThat(orders(context).stats().rejected(Refusal.OVERSIZED)).isOne();
            assertThat(orders(context).pushDurably("ten bytes.")).succeedsWithin(PATIENCE);
            assertThat(orders(context).bytesUsed()).isZero();
        });
    }

    @Test
    void aPoppedElementCountsAsConsumedAndAFetchedOneDoesNot() throws Exception {
        createTopic(1);

        application(KEYS + "rate=0.001", KEYS + "burst=3").run(context -> {
            push(context, 0, 10);
            assertThat(orders(context).waitPop(PATIENCE)).isEqualTo(new Order(0));
            eventually().until(() -> orders(context).kafkaStats().fetched() == 9);
            assertThat(orders(context).waitPopBulk(5, PATIENCE)).containsExactly(new Order(1), new Order(2));
            assertThat(orders(context).tryPop()).as("beyond the burst").isNull();
            assertThat(orders(context).stats().popped()).isEqualTo(3);
        });

        assertThat(committed()).isEqualTo(3);
        assertThat(leftovers).isEmpty();
        application()
                .run(context -> assertThat(orders(context).waitPop(PATIENCE)).isEqualTo(new Order(3)));
    }
}
