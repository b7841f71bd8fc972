package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("long")
class KafkaProcessesTest extends KafkaFixture {

    private static final int EVENTS = 100_000;

    private final List<Process> processes = new ArrayList<>();

    @TempDir
    Path directory;

    @AfterEach
    void endProcesses() {
        processes.forEach(process -> process.destroyForcibly().onExit().join());
    }

    @Test
    void twoProcessesShareTheEventsAndOneIsKilledMidway() throws Exception {
        createTopic(4);
        // The victim is slow, so that it dies with records fetched, in hand and not yet committed.
        Process victim = start("victim", KEYS + "rate=5000");
        start("survivor", KEYS + "rate=0");
        eventually()
                .ignoreExceptions()
                .until(() -> admin.describeConsumerGroups(List.of(group)).all().get().get(group).members().stream()
                                .filter(member ->
                                        !member.assignment().topicPartitions().isEmpty())
                                .count()
                        == 2);

        application(KEYS + "kafka.key=id").run(context -> {
            push(context, 0, EVENTS / 2);
            eventually()
                    .until(() -> handled("victim").size() > 5000
                            && !handled("survivor").isEmpty());
            push(context, EVENTS / 2, EVENTS);
            victim.destroyForcibly().waitFor();
        });
        assertThat(victim.exitValue()).isEqualTo(128 + 9);
        assertThat(handled("victim").size()).isLessThan(EVENTS / 2 - 1000);
        eventually().until(() -> committed() == EVENTS);

        Set<String> all = new HashSet<>(handled("victim"));
        all.addAll(handled("survivor"));
        assertThat(ids(0, EVENTS))
                .filteredOn(id -> !all.contains(id.toString()))
                .isEmpty();
    }

    private Process start(String name, String rate) throws IOException {
        List<String> arguments =
                new ArrayList<>(List.of("-XX:+UseSerialGC", "-cp", Jvms.CLASS_PATH, KafkaApplication.class.getName()));
        Stream.of(
                        "handled=" + Files.createFile(directory.resolve(name)),
                        "spring.application.name=" + group,
                        "spring.kafka.bootstrap-servers=" + BROKER.address(),
                        "spring.kafka.consumer.heartbeat-interval=200ms",
                        "spring.kafka.consumer.properties.session.timeout.ms=6000",
                        KEYS + "implementation=kafka",
                        KEYS + "type=" + Contexts.ORDER,
                        KEYS + "kafka.topic=" + topic,
                        KEYS + "listener.concurrency=4",
                        KEYS + "burst=100",
                        rate)
                .forEach(property -> arguments.add("--" + property));
        Process process = Jvms.start(directory.resolve(name + ".log"), arguments.toArray(String[]::new));
        processes.add(process);
        return process;
    }

    private List<String> handled(String name) throws IOException {
        return Files.readAllLines(directory.resolve(name));
    }
}
