package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.Refusal;
import io.fastqueue.spring.autoconfigure.Contexts.Order;
import io.fastqueue.spring.kafka.KafkaQueue;
import io.fastqueue.spring.kafka.NotDurableException.Reason;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.RecordedException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;

/** A Kafka queue with {@code disk.directory}. */
class KafkaDiskTest extends KafkaFixture {

    @TempDir
    Path directory;

    /** Stands for a broker that is out: a port of our own that never answers. */
    private ServerSocket silent;

    @BeforeEach
    void listen() throws IOException {
        silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    }

    @AfterEach
    void stopListening() throws IOException {
        silent.close();
    }

    private String outage() {
        return "spring.kafka.bootstrap-servers=127.0.0.1:" + silent.getLocalPort();
    }

    private ApplicationContextRunner onDisk(String... properties) {
        return application(properties).withPropertyValues(KEYS + "disk.directory=" + directory);
    }

    private static void awaitAllSent(ApplicationContext context) {
        eventually().until(() -> orders(context).kafkaStats().unsent() == 0);
    }

    private static List<String> jsonOf(int from, int to) {
        return ids(from, to).stream().map(KafkaFixture::json).toList();
    }

    /** Runs a producer in a process of its own until its pushes are accepted, and sends it SIGKILL. */
    private void pushAndDie(int count, String servers) throws Exception {
        List<String> arguments =
                new ArrayList<>(List.of("-XX:+UseSerialGC", "-cp", Jvms.CLASS_PATH, KafkaPusher.class.getName()));
        Stream.of(
                        "count=" + count,
                        servers,
                        "spring.application.name=" + group,
                        KEYS + "implementation=kafka",
                        KEYS + "type=" + Contexts.ORDER,
                        KEYS + "kafka.topic=" + topic,
                        KEYS + "disk.directory=" + directory,
                        KEYS + "capacity=65536",
                        KEYS + "overflow=block")
                .forEach(property -> arguments.add("--" + property));
        Path log = directory.resolve("pusher.log");
        Process pusher = Jvms.start(log, arguments.toArray(String[]::new));
        try {
            eventually().until(() -> !pusher.isAlive() || Files.readString(log).contains(KafkaPusher.DONE));
        } finally {
            pusher.destroyForcibly().waitFor();
        }
        assertThat(pusher.exitValue()).as(Files.readString(log)).isEqualTo(128 + 9);
    }

    @Test
    @Tag("long")
    void aProducerThatIsKilledInABurstLosesNothing() throws Exception {
        createTopic(1);

        pushAndDie(200_000, "spring.kafka.bootstrap-servers=" + BROKER.address());
        onDisk().run(context -> {
            awaitAllSent(context);
            assertThat(orders(context).kafkaStats().sent())
                    .as("what the broker had not acknowledged")
                    .isLessThan(100_000);
        });

        assertThat(values(topic).stream().distinct().toList()).isEqualTo(jsonOf(0, 200_000));
    }

    @Test
    @Tag("long")
    void aProducerThatIsKilledAgainAndAgainDuringAnOutageLosesNothingAndBlamesNoElement() throws Exception {
        createTopic(1);

        pushAndDie(20_000, outage());
        for (int crash = 0; crash < 3; crash++) {
            pushAndDie(0, outage());
        }
        onDisk().run(context -> {
            awaitAllSent(context);
            assertThat(orders(context).unsendable().size()).isZero();
        });

        assertThat(values(topic)).isEqualTo(jsonOf(0, 20_000));
    }

    @Test
    @Tag("long")
    void aRedeployDuringAnOutageDoesNotWaitOutTheTimeoutAndLosesNothing() throws Exception {
        createTopic(1);

        onDisk(outage(), "fastqueue.shutdown-timeout=1h").run(context -> {
            push(context, 0, 1000);
            assertThat(orders(context).pushDurably(new Order(1000))).succeedsWithin(PATIENCE);
            assertThat(orders(context).kafkaStats().unsent()).isEqualTo(1001);

            orders(context).close();
            assertFails(orders(context).pushDurably(new Order(-1)), Reason.REFUSED);
        });
        onDisk(KEYS + "kafka.key=id").run(KafkaDiskTest::awaitAllSent);
        onDisk().run(context -> assertThat(orders(context).stats().pushed()).isZero());

        assertThat(leftovers).isEmpty();
        assertThat(values(topic)).isEqualTo(jsonOf(0, 1001));
        assertThat(text(read(topic).get(7).key())).isEqualTo("7");
    }

    @Test
    void anUnsendableElementSurvivesARestartAndCanBeReplayed() throws Exception {
        createTopic(1);
        String large = "x".repeat(2000);
        ApplicationContextRunner text = onDisk(KEYS + "type=java.lang.String");

        text.withPropertyValues("spring.kafka.producer.properties.max.request.size=1500")
                .run(context -> {
                    orders(context).tryPushBulk(List.of("before", large, "after"));
                    awaitAllSent(context);
                });
        text.run(context -> {
            KafkaQueue<Object> orders = orders(context);
            assertThat(orders.unsendable().list())
                    .singleElement()
                    .returns(large, DeadLetter::element)
                    .returns(
                            RecordTooLargeException.class.getName(),
                            kept -> RecordedException.classNameOf(kept.error()));

            assertThat(orders.unsendable().replay()).isOne();
            awaitAllSent(context);
        });

        assertThat(values(topic)).containsExactly("before", "after", large);
        assertThat(leftovers).isEmpty();
    }

    @Test
    @SuppressWarnings("unchecked")
    void theBacklogOfADiskQueueIsSentAfterASwitchToKafka() throws Exception {
        createTopic(1);

        onDisk(KEYS + "implementation=disk")
                .run(context -> context.getBean("orders", IQueue.class).push(new Order(1)));
        onDisk().run(KafkaDiskTest::awaitAllSent);

        assertThat(values(topic)).containsExactly(json(1));
    }

    @Test
    @SuppressWarnings("unchecked")
    @ExtendWith(OutputCaptureExtension.class)
    void theUnsentBacklogIsLoggedAndGetsAWarningOnceNoQueueUsesIt(CapturedOutput output) {
        onDisk(KEYS + "implementation=disk")
                .run(context -> context.getBean("orders", IQueue.class).push(new Order(1)));
        onDisk(outage(), "fastqueue.shutdown-timeout=0s")
                .run(context -> orders(context).push(new Order(2)));
        assertThat(output)
                .containsPattern("opens .*orders with a backlog of 1 element")
                .containsPattern("leaves .*orders with a backlog of 2 element")
                .doesNotContain("No queue uses");

        Contexts.runner("fastqueue.defaults.disk.directory=" + directory).run(context -> {});

        assertThat(output).contains("No queue uses " + directory.resolve("orders") + ", which has a backlog of 2 ");
    }

    @Test
    void theByteBudgetCountsEncodedBytesAndTheFolderHasOneOwner() {
        onDisk(KEYS + "max-bytes=8").run(context -> {
            assertThat(orders(context).push(new Order(10))).isFalse();
            assertThat(orders(context).stats().rejected(Refusal.OVERSIZED)).isOne();

            assertThat(Contexts.failure(onDisk())).contains(KEYS + "disk.directory");
        });
    }
}
