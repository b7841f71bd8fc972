package io.fastqueue.pipeline;

import io.fastqueue.internal.backend.Acknowledgment;
import io.fastqueue.internal.backend.Batch;
import io.fastqueue.internal.backend.Envelope;
import io.fastqueue.internal.backend.Stamped;
import io.fastqueue.worker.Percentiles;
import io.fastqueue.worker.internal.link.CallObserver;
import io.fastqueue.worker.internal.plan.Plan;
import io.fastqueue.worker.internal.stats.Samples;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Numbers the elements that enter a pipeline, and follows every nth through it in an envelope that the stages report to. */
final class Tracer {

    private static final int KEPT = 16;

    private final List<String> stages;

    /** How many stages follow each. */
    private final int[] successors;

    private final int every;
    private final Samples latency;

    // The first stage's scheduler calls it under its lock.
    private long entered;
    private long nextTraced;

    /** Guarded by itself. */
    private final ArrayDeque<Journey> recent = new ArrayDeque<>();

    Tracer(List<Plan.Stage> plan, int every, Samples latency) {
        this.stages = plan.stream().map(Plan.Stage::name).toList();
        this.successors = stages.stream()
                .mapToInt(name -> (int) plan.stream()
                        .filter(stage -> name.equals(stage.after()))
                        .count())
                .toArray();
        this.every = every;
        this.latency = latency;
    }

    /** Numbers a batch that has just left the queue, and starts the traces that are due in it. */
    void enter(Batch batch) {
        long first = entered;
        entered += batch.remaining();
        batch.number(first);
        while (nextTraced < entered) {
            long sequence = nextTraced;
            nextTraced += every;
            if (sequence >= first) { // or else memory ran out as its batch entered
                trace(batch, (int) (sequence - first), sequence);
            }
        }
    }

    private void trace(Batch batch, int index, long sequence) {
        Envelope own = batch.envelope(index);
        Traced traced = new Traced(new Journey(sequence), Envelope.contextOf(own), Envelope.acknowledgmentOf(own));
        traced.stamp = Stamped.of(own);
        batch.setEnvelope(index, traced);
    }

    Percentiles latency() {
        return latency.percentiles();
    }

    List<Trace> recent() {
        List<Journey> finished;
        synchronized (recent) {
            finished = List.copyOf(recent);
        }
        return finished.stream().map(Journey::toTrace).toList();
    }

    /** The envelope of a traced element. Only its journey is kept afterwards, so that no context stays alive. */
    private static final class Traced extends CallObserver {

        private final Journey journey;
        private @Nullable Stamped stamp;

        Traced(Journey journey, @Nullable Object context, @Nullable Acknowledgment acknowledgment) {
            super(context, acknowledgment);
            this.journey = journey;
        }

        @Override
        public @Nullable Stamped stamp() {
            return stamp;
        }

        @Override
        public void called(int stage, long nanos, boolean filtered) {
            journey.called(stage, nanos, filtered);
        }

        @Override
        public Envelope with(@Nullable Object context, @Nullable Acknowledgment acknowledgment) {
            return new Traced(journey, context, acknowledgment);
        }
    }

    /** The lines of a branch report to it from several threads. */
    private final class Journey {
        private static final long NOT_CALLED = -1;

        private final long sequence;
        private final long start = System.nanoTime();
        private final long[] nanos = new long[stages.size()];
        private int openLines = 1;
        private boolean reachedASink;
        private long total;

        Journey(long sequence) {
            this.sequence = sequence;
            Arrays.fill(nanos, NOT_CALLED);
        }

        synchronized void called(int stage, long duration, boolean filtered) {
            if (nanos[stage] != NOT_CALLED) {
                return; // a call that is made again, because leaving its context failed
            }
            nanos[stage] = duration;
            reachedASink |= successors[stage] == 0;
            openLines += (filtered ? 0 : successors[stage]) - 1;
            if (openLines > 0) {
                return;
            }
            total = System.nanoTime() - start;
            if (reachedASink) {
                latency.add(total, 1);
            }
            synchronized (recent) {
                if (recent.size() == KEPT) {
                    recent.remove();
                }
                recent.add(this);
            }
        }

        Trace toTrace() {
            Map<String, Duration> times = new LinkedHashMap<>();
            for (int i = 0; i < nanos.length; i++) {
                if (nanos[i] != NOT_CALLED) {
                    times.put(stages.get(i), Duration.ofNanos(nanos[i]));
                }
            }
            return new Trace(sequence, Collections.unmodifiableMap(times), Duration.ofNanos(total));
        }
    }
}
