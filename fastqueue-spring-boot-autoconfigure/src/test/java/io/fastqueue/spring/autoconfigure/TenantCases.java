package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Webhooks for 200 tenants, of which one is dead, one slow and one a hundred times as loud, through kills and redeploys. A
 * subclass chooses a durable implementation.
 */
@Tag("long")
public abstract class TenantCases {
    protected static final String KEYS = "fastqueue.queues.hooks.";

    /** Far less than the others would wait behind the slow tenant's calls, the dead one's retries or the loud one's backlog. */
    private static final Duration TOLERANCE = Duration.ofSeconds(1);

    private static final List<String> SETTINGS = List.of(
            KEYS + "type=" + TenantsApplication.Hook.class.getName(),
            KEYS + "capacity=8192",
            KEYS + "key=tenant",
            KEYS + "max-per-key=1000",
            KEYS + "listener.concurrency=4",
            KEYS + "listener.burst-per-key=20",
            KEYS + "listener.retry.max-attempts=1000",
            KEYS + "listener.retry.max-backoff=2s",
            "fastqueue.shutdown-timeout=1s");

    @TempDir
    protected Path directory;

    private final List<String> lines = new ArrayList<>();
    private int runs;

    /**
     * Returns the properties that give the queue hooks its implementation, with the same storage in every run. Further
     * configuration, such as that of a data source, goes in {@code spring.main.sources}.
     */
    protected abstract List<String> implementation() throws Exception;

    @Test
    void theOthersWaitAsTheyDoWithoutThoseThreeAndAllThatWasAcceptedArrivesInOrder() throws Exception {
        List<String> implementation = implementation();
        Duration alone = run(implementation, "absent", Process::destroy);

        List<Duration> beside = List.of(
                run(implementation, "troubled", Process::destroyForcibly),
                run(implementation, "troubled", Process::destroy),
                run(implementation, "troubled", Process::destroyForcibly),
                run(implementation, "troubled", Process::destroy));
        run(implementation, "mended", Process::destroy);

        assertThat(beside)
                .allSatisfy(wait ->
                        assertThat(wait).isLessThan(alone.multipliedBy(2).plus(TOLERANCE)));
        assertThat(byTenant("refused")).containsOnlyKeys("dead", "loud");
        Map<String, List<Integer>> delivered = byTenant("delivered");
        assertThat(byTenant("accepted"))
                .hasSize(200)
                .allSatisfy((tenant, accepted) -> assertThat(
                                delivered.get(tenant).stream().distinct().toList())
                        .as(tenant)
                        .isEqualTo(accepted));
    }

    /** Runs the service until it has pushed all, ends it, and returns the 90th percentile of the healthy tenants' waits. */
    private Duration run(List<String> implementation, String three, Consumer<Process> end) throws Exception {
        Path log = directory.resolve("run-" + runs + ".log");
        String rate = KEYS + "listener.rate-per-key=" + (three.equals("mended") ? 0 : 10);
        Stream<String> properties = Stream.of(
                        SETTINGS, implementation, List.of(rate, "three=" + three, "run=" + runs++))
                .flatMap(List::stream);
        Process service = Jvms.start(
                log,
                Stream.concat(
                                Stream.of(
                                        "-XX:+UseSerialGC", "-cp", Jvms.CLASS_PATH, TenantsApplication.class.getName()),
                                properties.map(property -> "--" + property))
                        .toArray(String[]::new));
        try {
            await().atMost(Duration.ofMinutes(2))
                    .pollInterval(Duration.ofMillis(10))
                    .until(() -> {
                        String output = Files.readString(log, StandardCharsets.ISO_8859_1);
                        assertThat(output)
                                .doesNotContain(
                                        "Exception in thread \"main\"", "Application run failed", "FAILED TO START");
                        return output.contains(TenantsApplication.DONE);
                    });
            end.accept(service);
            assertThat(service.waitFor(1, TimeUnit.MINUTES)).as("ended").isTrue();
        } finally {
            service.destroyForcibly();
        }
        List<String> own = Files.readAllLines(log, StandardCharsets.ISO_8859_1);
        lines.addAll(own);
        long[] waits = own.stream()
                .filter(line -> line.matches("#waited \\d+"))
                .mapToLong(line -> Long.parseLong(line.substring("#waited ".length())))
                .sorted()
                .toArray();
        return Duration.ofNanos(three.equals("mended") ? 0 : waits[waits.length * 9 / 10]);
    }

    /** Returns the ids in the whole lines of one kind, in their order. */
    private Map<String, List<Integer>> byTenant(String what) {
        return lines.stream()
                .filter(line -> line.startsWith("#" + what + " ") && line.endsWith(" ."))
                .map(line -> line.split(" ", -1))
                .collect(Collectors.groupingBy(
                        words -> words[1],
                        Collectors.mapping(words -> Integer.valueOf(words[2]), Collectors.toList())));
    }
}
