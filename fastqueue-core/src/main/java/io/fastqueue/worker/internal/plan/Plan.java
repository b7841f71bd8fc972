package io.fastqueue.worker.internal.plan;

import io.fastqueue.IQueue;
import io.fastqueue.internal.backend.Batch;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The description of a listener or pipeline, from which a {@code Dataflow} builds its working parts.
 *
 * @param queue what the first stage consumes
 * @param stages each somewhere after the one that feeds it. They form a tree, whose root is the first.
 * @param defaultThreads gives the threads of a stage that has no factory, by the stage's name
 * @param tracer what numbers and traces a pipeline's elements as they leave the queue. A listener has none, and so spares
 *     its workers the locking and the clock readings that a pipeline's statistics take.
 */
public record Plan(
        IQueue<?> queue,
        List<Stage> stages,
        Function<String, ThreadFactory> defaultThreads,
        @Nullable Consumer<Batch> tracer) {

    /**
     * One stage of a plan.
     *
     * @param name the stage's name, or the queue's for a listener
     * @param after the name of the stage whose results it takes, or null if it takes from the queue
     */
    public record Stage(String name, @Nullable String after, Step step, StageConfig config) {}

    /** Returns the stage of a name, or null if there is none. */
    public @Nullable Stage stage(@Nullable String name) {
        return stages.stream()
                .filter(stage -> stage.name.equals(name))
                .findAny()
                .orElse(null);
    }

    /** Returns whether it is a pipeline's. A listener's workers do not account for their time. */
    public boolean isPipeline() {
        return tracer != null;
    }

    /** Returns the names of a stage, of those that lead to it and of those that follow from it. */
    public Set<String> namesRelatedTo(Stage stage) {
        return stages.stream()
                .filter(other -> leadsTo(other, stage) || leadsTo(stage, other))
                .map(Stage::name)
                .collect(Collectors.toSet());
    }

    /** Returns whether a stage is another, or its results reach that. */
    private boolean leadsTo(Stage earlier, @Nullable Stage later) {
        return later != null && (earlier.name.equals(later.name) || leadsTo(earlier, stage(later.after)));
    }

    /** Returns the factory of a stage's threads. */
    public ThreadFactory threadsOf(Stage stage) {
        return stage.config.threads != null ? stage.config.threads : defaultThreads.apply(stage.name);
    }

    /** Returns this plan with a stage's settings replaced. */
    public Plan withConfig(String stage, UnaryOperator<StageConfig> change) {
        List<Stage> changed = stages.stream()
                .map(each -> each.name.equals(stage)
                        ? new Stage(stage, each.after, each.step, change.apply(each.config))
                        : each)
                .toList();
        return new Plan(queue, changed, defaultThreads, tracer);
    }

    /** Returns this plan with other default threads. */
    public Plan withDefaultThreads(Function<String, ThreadFactory> threads) {
        return new Plan(queue, stages, threads, tracer);
    }

    /** Returns a factory of platform threads called {@code fastqueue-<name>-<number>}. */
    public static ThreadFactory threadsNamed(String name) {
        AtomicInteger number = new AtomicInteger();
        return task -> {
            // Inheriting nothing keeps the starting thread's context from reaching the handlers.
            Thread thread = new Thread(null, task, "fastqueue-" + name + "-" + number.incrementAndGet(), 0, false);
            thread.setDaemon(false);
            // Newer JDKs drop the class loader along with the thread locals.
            thread.setContextClassLoader(Thread.currentThread().getContextClassLoader());
            return thread;
        };
    }
}
