package io.fastqueue.worker.internal.run;

import io.fastqueue.internal.backend.Backend;
import io.fastqueue.worker.DeadLetterOverflow;
import io.fastqueue.worker.internal.FailureLog;
import io.fastqueue.worker.internal.RunControl;
import io.fastqueue.worker.internal.call.FailurePolicy;
import io.fastqueue.worker.internal.call.Invoker;
import io.fastqueue.worker.internal.call.TimeSlice;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import io.fastqueue.worker.internal.deadletter.LocalDeadLetters;
import io.fastqueue.worker.internal.link.Branch;
import io.fastqueue.worker.internal.link.ByteBudget;
import io.fastqueue.worker.internal.link.Link;
import io.fastqueue.worker.internal.plan.Plan;
import io.fastqueue.worker.internal.plan.StageConfig;
import io.fastqueue.worker.internal.schedule.CircuitBreaker;
import io.fastqueue.worker.internal.schedule.FifoScheduler;
import io.fastqueue.worker.internal.schedule.KeyedScheduler;
import io.fastqueue.worker.internal.schedule.Scheduler;
import io.fastqueue.worker.internal.schedule.StageInput;
import io.fastqueue.worker.internal.stats.Samples;
import io.fastqueue.worker.internal.stats.Timings;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Assembles one stage from its {@link Plan}: chooses its scheduler and its limits, and gives each part what it needs. The
 * parts outlast the workers, which a stop replaces.
 */
final class Stage {

    /**
     * What all stages of a listener or pipeline have in common.
     *
     * @param title what logs call the consumer
     * @param source the backend of its queue
     * @param alertWatchdog see {@link Watchdog#alert}
     */
    record Context(
            String title,
            Plan plan,
            Backend source,
            LocalDeadLetters deadLetters,
            Timings timings,
            Runnable alertWatchdog) {}

    final Context context;

    /** Its place in the plan. */
    final int index;

    final Plan.Stage plan;

    /** The stages that get its results. A sink has none. */
    final List<Stage> successors;

    /** The link before it, unless it is the first. */
    final @Nullable Link link;

    final StageInput input;
    final Scheduler scheduler;
    final FailurePolicy failurePolicy;
    final FailureLog log;
    final FusionHeuristic fusion = new FusionHeuristic();

    /** Whether the thread of an earlier stage may do this one's work while it is light. See {@link Runner}. */
    final boolean isFusable;

    /** Its workers, each with the thread that runs it. */
    volatile List<WorkerLease> leases = List.of();

    private final ByteBudget budget;
    private final Worker.Shared shared;

    /** How many results fit in every link that follows. */
    private final int maxResults;

    Stage(Context context, int index, List<Stage> successors) {
        Plan whole = context.plan;
        this.context = context;
        this.index = index;
        this.plan = whole.stages().get(index);
        this.successors = successors;
        StageConfig config = plan.config();
        boolean takesBatches = plan.step().takesBatches();

        this.budget = whole.isPipeline()
                ? new ByteBudget(whole.queue()::maxBytes, whole.stages().size(), config.workers)
                : ByteBudget.NONE;
        Plan.Stage feeding = whole.stage(plan.after());
        this.link = feeding == null
                ? null
                : new Link(config.linkCapacity, budget, feeding.config().reorders());
        this.input = link != null
                ? new StageInput(plan, link, context.source, budget, null)
                : new StageInput(plan, context.source, context.source, budget, whole.tracer());

        List<Branch> branches = successors.stream().map(Stage::asBranch).toList();
        this.maxResults =
                branches.stream().mapToInt(next -> next.link().capacity()).min().orElse(Integer.MAX_VALUE);
        boolean reorders = config.reorders() && !branches.isEmpty();
        boolean sharesWindow = reorders && !takesBatches;
        int room = sharesWindow ? Math.max(1, maxResults / config.workers) : maxResults;
        // With a key, a stuck call would hold up the other keys in its worker's batch.
        int maxBatch = config.key != null && !takesBatches ? 1 : Math.min(config.batchSize, room);
        long lingerNanos = takesBatches && config.batchSize > 1 ? TimeUnit.NANOSECONDS.convert(config.linger) : 0;

        DeadLetterBounds bounds = context.deadLetters.bounds();
        BooleanSupplier blocked = config.deadLetterOverflow == DeadLetterOverflow.BLOCK ? bounds::isFull : () -> false;
        CircuitBreaker breaker = new CircuitBreaker(blocked, input.backend.consumers(), System::nanoTime);
        if (config.key != null) {
            this.scheduler = new KeyedScheduler(input, breaker, config, lingerNanos, maxBatch);
        } else {
            boolean lockFree = maxBatch == 1 && !whole.isPipeline();
            LongSupplier windowEnd = sharesWindow && maxBatch > 1 ? () -> slowestTurn(branches) + maxResults : null;
            this.scheduler =
                    new FifoScheduler(input, breaker, config.workers, lingerNanos, maxBatch, lockFree, windowEnd);
        }

        this.log =
                new FailureLog(whole.isPipeline() ? context.title + " in stage '" + plan.name() + "'" : context.title);
        this.failurePolicy = new FailurePolicy(plan.name(), config, scheduler, breaker, context.deadLetters, log);
        this.isFusable = link != null
                && config.threads == null
                && config.key == null
                && (config.linger.isZero() || !takesBatches);
        this.shared = new Worker.Shared(
                plan,
                scheduler,
                breaker,
                failurePolicy,
                branches,
                maxBatch,
                !takesBatches && (config.key != null || !whole.isPipeline()),
                config.key != null || (config.workers > 1 && !reorders),
                whole.isPipeline() ? fusion : null);
    }

    Branch asBranch() {
        Set<String> all = context.plan.stages().stream().map(Plan.Stage::name).collect(Collectors.toSet());
        return new Branch(plan.name(), Objects.requireNonNull(link), context.plan.namesRelatedTo(plan), all);
    }

    private static long slowestTurn(List<Branch> branches) {
        long turn = Long.MAX_VALUE;
        for (int i = 0; i < branches.size(); i++) {
            turn = Math.min(turn, branches.get(i).link().turn());
        }
        return turn;
    }

    /** Replaces its workers with new ones, which obey a control. */
    void renewWorkers(RunControl control) {
        leases = IntStream.range(0, plan.config().workers)
                .mapToObj(number -> new WorkerLease(new Worker(shared, number, control, newInvoker(control)), index))
                .toList();
    }

    private Invoker newInvoker(RunControl control) {
        TimeSlice slice =
                new TimeSlice(plan.step(), input, successors.isEmpty() ? ByteBudget.NONE : budget, maxResults);
        Samples callTimes = context.timings.calls().get(index);
        return new Invoker(
                plan, index, context.source, control, slice, callTimes, context.alertWatchdog, scheduler::takeBack);
    }

    /** Wakes one of its own threads, if there is work for it. */
    void signal() {
        input.backend.consumers().signal();
    }

    /** Wakes the owner of a lease, to take back its worker or, if that is lent, the borrower's. */
    void recall(WorkerLease lease) {
        lease.recall();
        input.backend.consumers().wakeAll();
    }
}
