package io.fastqueue.spring.kafka.internal.deadletter;

import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** A set of offsets, kept as ranges that neither overlap nor touch. */
final class OffsetRanges {

    private final TreeMap<Long, Long> lastByFirst = new TreeMap<>();

    void add(long first, long last) {
        Map.Entry<Long, Long> before = lastByFirst.floorEntry(first);
        long start = before != null && before.getValue() >= first - 1 ? before.getKey() : first;
        long end = nextAbsent(last + 1) - 1;
        lastByFirst.subMap(start, true, end, true).clear();
        lastByFirst.put(start, end);
    }

    boolean contains(long offset) {
        return nextAbsent(offset) != offset;
    }

    /** Returns how many offsets, from one to before another, are not in the set. */
    long countAbsent(long from, long end) {
        long count = 0;
        for (long next = nextAbsent(from); next < end; ) {
            long gapEnd = Math.min(end, Objects.requireNonNullElse(lastByFirst.higherKey(next), end));
            count += gapEnd - next;
            next = nextAbsent(gapEnd);
        }
        return count;
    }

    /** Returns the first offset, from a given one on, that is not in the set. */
    long nextAbsent(long offset) {
        Map.Entry<Long, Long> range = lastByFirst.floorEntry(offset);
        return range == null ? offset : Math.max(offset, range.getValue() + 1);
    }
}
