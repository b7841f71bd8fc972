package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.spring.autoconfigure.Contexts.Order;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.common.GroupType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

/** When an instance is in its group and has clients, and when it has let go of both. */
@Tag("long")
class KafkaMembershipTest extends KafkaFixture {

    /** In an executable jar, the common pool's class loader sees neither the application nor Kafka. */
    @Test
    void threadsAndClientsHaveTheApplicationsClassLoaderWhoeverStartsThem() throws Exception {
        createTopic(1);
        write(List.of(record("unreadable"), record(json(1))));

        try (URLClassLoader loader = new URLClassLoader(new URL[0], getClass().getClassLoader())) {
            application().withClassLoader(loader).run(context -> {
                assertThat(withoutClasses(() -> orders(context).waitPop(PATIENCE)))
                        .isEqualTo(new Order(1));
                assertCommitStopsAt(2);
                context.stop();
                withoutClasses(() -> {
                    context.start();
                    return orders(context).pushDurably(new Order(2)).get();
                });
                assertThat(orders(context).waitPop(PATIENCE)).isEqualTo(new Order(2));

                assertThat(threads()).isNotEmpty().allMatch(thread -> thread.getContextClassLoader() == loader);
            });
        }
    }

    private static <V> V withoutClasses(Callable<V> call) throws Exception {
        FutureTask<V> task = new FutureTask<>(call);
        Thread thread = new Thread(task);
        thread.setContextClassLoader(ClassLoader.getPlatformClassLoader());
        thread.start();
        return task.get();
    }

    @ParameterizedTest
    @ValueSource(strings = {"pause", "stop"})
    void aContextThatIsNotRunningHasNoPartitionsOrClientsUntilItsRestart(String how) throws Exception {
        createTopic(1);
        write(List.of(record("unreadable")));

        application("spring.kafka.client-id=" + topic).run(context -> {
            push(context, 1, 3);
            assertThat(orders(context).waitPop(PATIENCE)).isEqualTo(new Order(1));
            eventually().until(() -> orders(context).kafkaStats().deadLettered() == 1);
            push(context, 3, 4);

            Runnable halt = how.equals("pause") ? context::pause : context::stop;
            halt.run();

            assertThat(description().members()).isEmpty();
            assertThat(committed()).isEqualTo(2);
            assertThat(values(topic)).as("sent before the producer closed").hasSize(4);
            push(context, 4, 5);
            assertThat(orders(context).tryPop()).isNull();
            eventually().untilAsserted(() -> assertThat(threads()).isEmpty());

            context.restart();
            for (int id = 2; id <= 4; id++) {
                assertThat(orders(context).waitPop(PATIENCE)).isEqualTo(new Order(id));
            }
            write(List.of(record("unreadable too")));
            eventually().until(() -> orders(context).kafkaStats().deadLettered() == 2);
            eventually()
                    .until(() ->
                            Long.valueOf(0).equals(orders(context).kafkaStats().lag()));
        });
    }

    @Test
    void whatIsPushedDuringAPauseIsSentAtTheClose() throws Exception {
        createTopic(1);

        listening(id -> {}).run(context -> {
            context.pause();
            push(context, 0, 2);
        });

        assertThat(values(topic)).containsExactly(json(0), json(1));
        assertThat(leftovers).isEmpty();
    }

    @Test
    void theConsumerProtocolDeliversCommitsRebalancesAndLeaves() throws Exception {
        createTopic(2);
        ApplicationContextRunner instance = listening(
                id -> {},
                KEYS + "kafka.key=id",
                "spring.kafka.consumer.properties.group.protocol=consumer",
                "spring.kafka.consumer.heartbeat-interval=");

        instance.run(first -> {
            push(first, 0, 100);
            assertCommitStopsAt(100);
            assertThat(description().type()).isEqualTo(GroupType.CONSUMER);

            instance.run(second -> {
                eventually().until(() -> partitions(first) == 1 && partitions(second) == 1);
                push(first, 100, 200);
                eventually().until(() -> seen.size() == 200);
                assertThat(orders(second).stats().popped()).isBetween(1L, 99L);
            });

            assertThat(description().members()).hasSize(1);
            push(first, 200, 300);
            eventually().until(() -> seen.size() == 300);
        });

        assertThat(description().members()).isEmpty();
        assertThat(committed()).isEqualTo(300);
        assertThat(seen).containsExactlyInAnyOrderElementsOf(ids(0, 300));
    }

    private static int partitions(ApplicationContext context) {
        return orders(context).kafkaStats().partitions();
    }

    private ConsumerGroupDescription description() throws Exception {
        return admin.describeConsumerGroups(List.of(group)).all().get().get(group);
    }

    /** Returns the queue's threads and those of its clients, which are named after their ids. */
    private List<Thread> threads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().matches("fastqueue-(orders|lag-monitor)-.*|.*" + topic + "-.*"))
                .toList();
    }
}
