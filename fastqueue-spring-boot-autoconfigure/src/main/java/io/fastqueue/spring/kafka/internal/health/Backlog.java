package io.fastqueue.spring.kafka.internal.health;

import io.fastqueue.worker.internal.durable.DurableSource.Lag;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntToLongFunction;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/** Works out from the measured offsets how many records wait for this instance, and since when. One thread uses it. */
public final class Backlog {

    /** The first waiting offset of a partition that is not this instance's to consume. */
    public static final long NOT_OURS = Long.MAX_VALUE;

    private final IntToLongFunction firstWaiting;
    private final Map<Integer, EndHistory> histories = new HashMap<>();
    private @Nullable Uuid topicId;

    /** {@code firstWaiting} gives the offset before which no record of a partition waits for this instance. */
    public Backlog(IntToLongFunction firstWaiting) {
        this.firstWaiting = firstWaiting;
    }

    /** Takes an answer and the {@link System#nanoTime()} before and after it. Returns null if nothing is known to wait. */
    @Nullable
    public Lag update(LagQuery.Answer answer, long askedAt, long answeredAt) {
        if (!answer.topicId().equals(topicId)) {
            topicId = answer.topicId();
            histories.clear();
        }
        long size = 0;
        long age = 0;
        for (LagQuery.Span span : answer.spans()) {
            EndHistory history = histories.computeIfAbsent(span.partition(), unused -> new EndHistory());
            history.add(answeredAt, span.from(), span.end());
            long from = Math.max(span.from(), firstWaiting.applyAsLong(span.partition()));
            if (from < span.end()) {
                size += span.end() - from;
                age = Math.max(age, history.ageOf(from, askedAt));
            }
        }
        return size == 0 ? null : new Lag(size, Duration.ofNanos(age));
    }
}
