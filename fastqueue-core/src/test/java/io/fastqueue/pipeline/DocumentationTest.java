package io.fastqueue.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.Leftover.Kind;
import io.fastqueue.worker.Retry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Runs the examples of the manual's page, and checks that the page shows them as they are here. */
class DocumentationTest extends PipelineFixture {

    private final IQueue<String> lines = new CQueue<>(8192);
    private final List<Integer> saved = new ArrayList<>();

    @Test
    void thePageShowsTheseExamples() throws IOException {
        // Spring is not on this module's class path.
        String page = Files.readString(Path.of("../docs/pipelines.md"))
                .replaceAll("(?ms)^## [^\\n]*Spring.*?(?=^## |\\z)", "");
        String source = Files.readString(Path.of("src/test/java/io/fastqueue/pipeline/DocumentationTest.java"));

        assertThat(Pattern.compile("(?s)```java(.*?)```")
                        .matcher(page)
                        .results()
                        .map(block -> block.group(1)))
                .isNotEmpty()
                .allSatisfy(example -> assertThat(source).containsIgnoringWhitespaces(example));
    }

    @Test
    void firstPipeline() {
        IQueue<String> lines = new CQueue<>(8192);
        List<Integer> even = new ArrayList<>();

        Pipeline numbers = Pipeline.from("numbers", lines)
                .map("parse", Integer::parseInt, stage -> stage.workers(2))
                .filter("even", number -> number % 2 == 0)
                .sink("collect", even::add);
        numbers.start();

        lines.tryPushBulk(List.of("1", "2", "three", "4"));
        lines.close();
        List<Leftover<Object>> left = numbers.stop(Duration.ofSeconds(20));

        assertThat(even).containsExactly(2, 4);
        assertThat(left)
                .extracting(Leftover::element, Leftover::kind)
                .containsExactly(tuple("three", Kind.DEAD_LETTER));
    }

    @Test
    void branches() {
        Hosts hosts = new Hosts();
        List<Event> archive = new ArrayList<>();
        List<Event> pager = new ArrayList<>();

        Pipeline logs = Pipeline.from("logs", lines)
                .map("parse", Event::parse)
                .map("correlate", hosts::update, stage -> stage.workers(4).key(Event::host))
                .branch(side ->
                        side.sinkBatch("archive", archive::addAll, stage -> stage.linger(Duration.ofSeconds(1))))
                .filter("failed-logins", Event::isFailedLogin)
                .sink("alert", pager::add, stage -> stage.rate(10, 1));

        lines.tryPushBulk(List.of("a ok", "b ok", "a failed"));
        assertThat(start(logs).stop(PATIENCE)).isEmpty();

        Event failed = new Event("a", true, 2);
        assertThat(archive).containsExactlyInAnyOrder(new Event("a", false, 1), new Event("b", false, 1), failed);
        assertThat(pager).containsExactly(failed);
    }

    private record Event(String host, boolean isFailedLogin, int numberOnHost) {
        static Event parse(String line) {
            return new Event(line.substring(0, line.indexOf(' ')), line.endsWith("failed"), 0);
        }
    }

    private static final class Hosts {
        private final Map<String, Integer> events = new ConcurrentHashMap<>();

        Event update(Event event) {
            return new Event(event.host(), event.isFailedLogin(), events.merge(event.host(), 1, Integer::sum));
        }
    }

    @Test
    void optionsFailuresAndStatistics() throws InterruptedException {
        Pipeline orders = Pipeline.from("orders", lines)
                .flatMap("split", line -> List.of(line.split(",")))
                .map("look-up", this::lookUp, stage -> stage.workers(32).unordered())
                .sinkBatch("save", this::save, stage -> stage.batchSize(500).retry(Retry.attempts(3)));

        lines.push("1,2,x");
        awaitIdle(start(orders));

        for (DeadLetter<Object> letter : orders.deadLetters().list()) {
            System.out.println(letter.stage() + " failed on element " + letter.sequence());
        }
        int sent = orders.deadLetters().replay();

        PipelineStats stats = orders.stats();
        System.out.println("Bottleneck: " + stats.bottleneck());
        for (StageStats stage : stats.stages()) {
            System.out.printf("%s is %.0f%% busy%n", stage.name(), 100 * stage.busy());
        }

        assertThat(saved).containsExactlyInAnyOrder(1, 2);
        assertThat(sent).isEqualTo(1);
    }

    private int lookUp(String id) {
        return Integer.parseInt(id);
    }

    private void save(List<Integer> batch) {
        saved.addAll(batch);
    }
}
