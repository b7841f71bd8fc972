package io.fastqueue.pipeline;

import io.fastqueue.internal.Acknowledgment;
import io.fastqueue.internal.Envelope;
import io.fastqueue.worker.Percentiles;
import io.fastqueue.worker.internal.Batch;
import io.fastqueue.worker.internal.CallObserver;
import io.fastqueue.worker.internal.Samples;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Numbers the elements that enter a pipeline, and follows every nth through it in an envelope that the stages report to. */
final class Tracer {

    private static final int KEPT = 16;

    private final List<String> stages;
    private final int every;
    private final AtomicLong entered = new AtomicLong();
    private final Samples latency = new Samples();

    /** Guarded by itself. */
    private final ArrayDeque<Journey> recent = new ArrayDeque<>();

    Tracer(List<String> stages, int every) {
        this.stages = stages;
        this.every = every;
    }

    /** Numbers a batch that has just left the queue, and starts the traces that are due in it. */
    void enter(Batch batch) {
        long first = entered.getAndAdd(batch.remaining());
        batch.number(first);
        for (long i = Math.floorMod(-first, every); i < batch.remaining(); i += every) {
            Envelope own = batch.envelope((int) i);
            batch.setEnvelope(
                    (int) i,
                    new Traced(
                            new Journey(first + i),
                            own == null ? null : own.context(),
                            Envelope.acknowledgmentOf(own)));
        }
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

        Traced(Journey journey, @Nullable Object context, @Nullable Acknowledgment acknowledgment) {
            super(context, acknowledgment);
            this.journey = journey;
        }

        @Override
        protected void called(long nanos, boolean filtered) {
            journey.called(nanos, filtered);
        }

        @Override
        public Envelope with(@Nullable Object context, @Nullable Acknowledgment acknowledgment) {
            return new Traced(journey, context, acknowledgment);
        }
    }

    /** It passes from thread to thread with its element, so it needs no synchronisation of its own. */
    private final class Journey {

        private final long sequence;
        private final long start = System.nanoTime();
        private final long[] nanos = new long[stages.size()];
        private int passed;
        private long total;

        Journey(long sequence) {
            this.sequence = sequence;
        }

        void called(long duration, boolean filtered) {
            if (passed == nanos.length) {
                return; // a sink's call that is made again, because leaving its context failed
            }
            nanos[passed++] = duration;
            if (!filtered && passed < nanos.length) {
                return;
            }
            total = System.nanoTime() - start;
            if (!filtered) {
                latency.add(total);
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
            for (int i = 0; i < passed; i++) {
                times.put(stages.get(i), Duration.ofNanos(nanos[i]));
            }
            return new Trace(sequence, Collections.unmodifiableMap(times), Duration.ofNanos(total));
        }
    }
}
