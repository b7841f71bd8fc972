package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.LONG;
import static io.fastqueue.spring.autoconfigure.Contexts.listening;
import static io.fastqueue.spring.autoconfigure.Contexts.push;
import static io.fastqueue.spring.autoconfigure.Contexts.queue;
import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import io.fastqueue.spring.internal.monitor.QueueSnapshot;
import java.time.Duration;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class MonitorTest {

    private static Set<Thread> monitors() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("fastqueue-monitor"))
                .collect(Collectors.toSet());
    }

    @Test
    void oneThreadWatchesAllQueuesAndEachGetsOneLineAlsoAfterARestart(CapturedOutput output) {
        Set<Thread> others = monitors();
        listening(element -> {}, "fastqueue.queues.mail.rate=2", "fastqueue.queues.mail.max-bytes=1KB")
                .run(context -> {
                    context.stop();
                    assertThat(monitors()).isEqualTo(others);
                    context.start();
                    assertThat(monitors()).hasSize(others.size() + 1);
                });

        assertThat(monitors()).isEqualTo(others);
        assertThat(output)
                .containsOnlyOnce("Queue 'orders' is ready: cqueue, capacity 131072, overflow reject, a listener.")
                .containsOnlyOnce(
                        "Queue 'mail' is ready: cqueue, capacity 131072, max-bytes 1024, rate 2.0/s, burst 2, "
                                + "overflow reject, no listener or pipeline.");
    }

    @Test
    void thousandsOfRefusalsJustBeforeTheCloseAreCountedAndWarnedOfOnce(CapturedOutput output) {
        runner("fastqueue.queues.audit-events.capacity=8192")
                .run(context -> IntStream.range(0, 8192 + 5000)
                        .forEach(n -> queue(context, "audit-events").push("secret")));

        assertThat(output)
                .containsOnlyOnce("raise fastqueue.queues.audit-events.capacity.")
                .contains("refused 5000 element(s) (full)")
                .doesNotContain("secret");
    }

    @Test
    void aLazyQueueIsWatchedOnceItExistsAndNoPropertyIsNamedForIt(CapturedOutput output) {
        runner().withBean("late", IQueue.class, () -> new CQueue<>(8192), definition -> definition.setLazyInit(true))
                .run(context -> {
                    assertThat(output).doesNotContain("Queue 'late'");
                    IntStream.range(0, 8193).forEach(queue(context, "late")::push);
                    await().atMost(LONG).until(() -> output.getOut().contains("raise the bean's capacity."));
                });
    }

    @Test
    void aBacklogGrowsOldAndItsWaitIsSampledWhenItLeaves() {
        runner("fastqueue.queues.orders=").run(context -> {
            Supplier<QueueSnapshot.Traffic> orders = () -> context.getBean(QueueMonitor.class)
                    .snapshot("orders")
                    .orElseThrow()
                    .traffic();
            long start = System.nanoTime();
            push(context, "orders", 1);
            await().atMost(LONG).until(() -> orders.get().oldestAge().toMillis() > 300);

            queue(context, "orders").tryPop();

            assertThat(orders.get().oldestAge()).isZero();
            await().atMost(LONG).until(() -> !orders.get().waitTime().p50().isZero());
            assertThat(orders.get().waitTime().p50())
                    .isBetween(Duration.ofMillis(150), Duration.ofNanos(System.nanoTime() - start));
            await().atMost(LONG)
                    .until(() -> queue(context, "orders").push(1)
                            && queue(context, "orders").tryPop() != null
                            && orders.get().pushedPerSecond() > 0
                            && orders.get().poppedPerSecond() > 0);
        });
    }

    @Test
    void healthBacksOffWhenSwitchedOffOrWithoutItsApi() {
        String bean = FastqueueHealthAutoConfiguration.BEAN_NAME;
        String allOff = "management.health.defaults.enabled=false";
        runner(allOff, "management.health.fastqueue.enabled=true")
                .run(context -> assertThat(context).hasBean(bean));
        runner(allOff).run(context -> assertThat(context).doesNotHaveBean(bean));
        runner("management.health.fastqueue.enabled=false")
                .run(context -> assertThat(context).doesNotHaveBean(bean));
        runner().withClassLoader(
                        new FilteredClassLoader("org.springframework.boot.health", "org.springframework.boot.actuate"))
                .run(context -> assertThat(context).doesNotHaveBean(bean));
    }

    @ParameterizedTest
    @CsvSource({"off, on", "no, yes", "0, 1"})
    void theHealthKeysTakeEverySpellingOfABoolean(String off, String on) {
        String bean = FastqueueHealthAutoConfiguration.BEAN_NAME;
        String allOff = "management.health.defaults.enabled=" + off;
        runner(allOff).run(context -> assertThat(context).doesNotHaveBean(bean));
        runner(allOff, "management.health.fastqueue.enabled=" + on)
                .run(context -> assertThat(context).hasBean(bean));
    }
}
