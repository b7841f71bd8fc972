package io.fastqueue.model;

import io.fastqueue.Implementation;
import io.fastqueue.Overflow;
import io.fastqueue.QueueStats;
import io.fastqueue.Refusal;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The contract of a queue for one thread, in the plainest code. An element weighs its last digit. */
final class QueueModel {

    private static final double BILLION = 1e9;

    record Entry(int element, long bytes) {}

    final Implementation implementation;
    final Overflow overflow;
    final int capacity;
    final Deque<Entry> entries = new ArrayDeque<>();
    final Map<Refusal, Long> refusals = new EnumMap<>(Refusal.class);
    boolean closed;
    long maxBytes;
    long bytesQueued;

    /** Bytes of elements that have left, which the pops that took them have yet to release. */
    long bytesLeaving;

    private double rate;
    private long burst;

    /** In billionths, which makes sums exact for rates that are whole or halves. */
    private double tokens;

    private int peak;
    private long popped;
    private long evicted;

    QueueModel(Implementation implementation, Overflow overflow, int capacity) {
        this.implementation = implementation;
        this.overflow = overflow;
        this.capacity = capacity;
    }

    static long weight(int element) {
        return element % 10;
    }

    long charge(int element) {
        return maxBytes == 0 ? 0 : weight(element);
    }

    /** Returns why an element cannot go in now, or null if it can. */
    Refusal obstacle(int element) {
        return obstacle(charge(element), entries.size(), bytesQueued + bytesLeaving);
    }

    private Refusal obstacle(long bytes, int size, long used) {
        if (closed) {
            return Refusal.CLOSED;
        }
        if (bytes > 0 && used + bytes > maxBytes) {
            return bytes > maxBytes ? Refusal.OVERSIZED : Refusal.BYTES;
        }
        return size == capacity ? Refusal.FULL : null;
    }

    /** Returns whether an element lacks only room. */
    boolean mustWait(int element) {
        return isWantOfRoom(obstacle(element));
    }

    /** Like {@link #mustWait}, but bytes that are about to be released count as free. */
    boolean mustEvict(int element) {
        return isWantOfRoom(obstacle(charge(element), entries.size(), bytesQueued));
    }

    private static boolean isWantOfRoom(Refusal refusal) {
        return refusal == Refusal.FULL || refusal == Refusal.BYTES;
    }

    /** Returns the length of the longest prefix that fits. */
    int fitting(List<Integer> elements) {
        int count = 0;
        long used = bytesQueued + bytesLeaving;
        while (count < elements.size() && obstacle(charge(elements.get(count)), entries.size() + count, used) == null) {
            used += charge(elements.get(count++));
        }
        return count;
    }

    void add(int element) {
        entries.add(new Entry(element, charge(element)));
        bytesQueued += charge(element);
        peak = Math.max(peak, entries.size());
    }

    void refuse(Refusal reason, long count) {
        refusals.merge(reason, count, Long::sum);
    }

    int tryPushBulk(List<Integer> elements) {
        int count = fitting(elements);
        elements.subList(0, count).forEach(this::add);
        if (count < elements.size()) {
            refuse(obstacle(elements.get(count)), elements.size() - count);
        }
        return count;
    }

    boolean tryPush(int element) {
        return tryPushBulk(List.of(element)) == 1;
    }

    boolean push(int element) {
        while (overflow == Overflow.DROP_OLDEST && mustEvict(element)) {
            evict();
        }
        return tryPush(element);
    }

    Entry evict() {
        evicted++;
        return remove();
    }

    /** Returns how many of {@code wanted} elements it took tokens for. */
    int pay(int wanted, boolean partly) {
        if (rate == 0) {
            return wanted;
        }
        long whole = (long) (tokens / BILLION);
        long price = Math.min(wanted, partly ? whole : burst);
        if (price > whole) {
            return 0;
        }
        tokens -= (double) price * BILLION;
        return (int) price;
    }

    void refund(int count) {
        mint(count * BILLION);
    }

    List<Integer> take(int count) {
        List<Integer> taken = new ArrayList<>();
        while (taken.size() < count) {
            taken.add(remove().element());
        }
        popped += count;
        return taken;
    }

    List<Integer> pop(int max, boolean partly) {
        return take(pay(Math.min(max, entries.size()), partly));
    }

    private Entry remove() {
        Entry oldest = entries.remove();
        bytesQueued -= oldest.bytes();
        return oldest;
    }

    boolean isDrained() {
        return closed && entries.isEmpty();
    }

    void setRateLimit(double perSecond, long newBurst) {
        double spent = (double) burst * BILLION - tokens;
        rate = perSecond;
        burst = perSecond == 0 ? 0 : newBurst == 0 ? (long) Math.ceil(perSecond) : newBurst;
        tokens = Math.max(0, (double) burst * BILLION - spent);
    }

    void advance(long nanos) {
        mint(rate * (double) nanos);
    }

    private void mint(double billionths) {
        tokens = Math.min((double) burst * BILLION, tokens + billionths);
    }

    QueueStats stats() {
        return new QueueStats(
                implementation.name().toLowerCase(Locale.ROOT),
                overflow,
                closed,
                capacity,
                entries.size(),
                peak,
                maxBytes,
                bytesQueued,
                rate,
                burst,
                popped + evicted + entries.size(),
                popped,
                evicted,
                refusals,
                Duration.ZERO,
                0);
    }

    QueueModel copy() {
        QueueModel copy = new QueueModel(implementation, overflow, capacity);
        copy.entries.addAll(entries);
        copy.refusals.putAll(refusals);
        copy.closed = closed;
        copy.maxBytes = maxBytes;
        copy.bytesQueued = bytesQueued;
        copy.bytesLeaving = bytesLeaving;
        copy.rate = rate;
        copy.burst = burst;
        copy.tokens = tokens;
        copy.peak = peak;
        copy.popped = popped;
        copy.evicted = evicted;
        return copy;
    }

    /** Returns a value that is equal for models that have had the same calls and will answer alike. */
    Object fingerprint() {
        return List.of(List.copyOf(entries), maxBytes, bytesLeaving, rate, burst, tokens, evicted);
    }
}
