package io.fastqueue.spring.jdbc.internal;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * This instance's share of one queue's partitions. Sets of partitions are bit masks.
 *
 * <p>Every instance works out the same division from the list of live instances. To take a partition, it first writes its
 * claim and then reads the others', and goes ahead only if none has that partition. Of two that try at once, at least one
 * sees the other. To give a partition up, it ends the {@link Tenure}, and withdraws the claim when the last call is over.
 */
final class Share {

    /** How an instance wants to consume. */
    enum Sharing {
        /** Not at all. It may still be finishing calls. */
        LEAVING,
        /** Side by side with others. */
        SHARED,
        /** One instance at a time, to keep the order of the whole queue. */
        EXCLUSIVE
    }

    /** What an instance has written of itself. */
    record Claim(Sharing sharing, long partitions) {
        static final Claim NONE = new Claim(Sharing.LEAVING, 0);
    }

    final String queue;
    private final Supplier<Sharing> sharing;
    private final Runnable onChange;
    private final AtomicReferenceArray<@Nullable Tenure> tenures = new AtomicReferenceArray<>(ElementTable.PARTITIONS);
    private long wanted;
    private int serials;
    private volatile int instances;

    /** What this instance's row says, or null if a failure has left that open. */
    volatile @Nullable Claim written = Claim.NONE;

    /** @param onChange runs when tenures have begun or ended, before any row of a new one is fetched */
    Share(String queue, Supplier<Sharing> sharing, Runnable onChange) {
        this.queue = queue;
        this.sharing = sharing;
        this.onChange = onChange;
    }

    @Nullable
    Tenure tenureOf(int partition) {
        return tenures.get(partition);
    }

    private Stream<Tenure> tenures() {
        return IntStream.range(0, tenures.length()).mapToObj(tenures::get).filter(Objects::nonNull);
    }

    List<Tenure> live() {
        return tenures().filter(Tenure::isLive).toList();
    }

    int instances() {
        return instances;
    }

    /** Ends the tenures of some partitions. Those that are still this instance's are then read again. */
    void end(long partitions) {
        tenures().filter(tenure -> has(partitions, tenure.partition)).forEach(Tenure::end);
    }

    /** Returns whether the instance has, or wants, no part in the queue. */
    boolean isOut() {
        return Claim.NONE.equals(written) && sharing.get() == Sharing.LEAVING;
    }

    /** Returns whether its claim has changed since it was written. */
    boolean hasNews() {
        return !claim().equals(written);
    }

    /** Forgets the tenures that are over. The caller then writes their outcomes, and only then the {@link #claim}. */
    void release() {
        end(sharing.get() == Sharing.LEAVING ? -1 : ~wanted);
        List<Tenure> over = tenures().filter(Tenure::isOver).toList();
        over.forEach(tenure -> tenures.set(tenure.partition, null));
        if (!over.isEmpty()) {
            onChange.run();
        }
    }

    /** Returns what this instance's row should say. */
    Claim claim() {
        Sharing now = sharing.get();
        return new Claim(now, now == Sharing.LEAVING ? held() : held() | wanted);
    }

    private long held() {
        return tenures().mapToLong(tenure -> 1L << tenure.partition).sum();
    }

    /**
     * Takes what it has claimed and nobody else has, and works out what to claim next.
     *
     * @param claims those of the live instances, the oldest first, read after this one's was written
     */
    void adjust(String self, SortedMap<String, Claim> claims, Lease lease) {
        List<String> consumers = claims.entrySet().stream()
                .filter(entry -> entry.getValue().sharing() != Sharing.LEAVING)
                .map(Map.Entry::getKey)
                .toList();
        boolean exclusive = claims.values().stream().anyMatch(claim -> claim.sharing() == Sharing.EXCLUSIVE);
        int index = consumers.indexOf(self);
        instances = index < 0 ? 0 : consumers.size();
        wanted = IntStream.range(0, ElementTable.PARTITIONS)
                .filter(partition -> index >= 0 && index == (exclusive ? 0 : partition % consumers.size()))
                .mapToLong(partition -> 1L << partition)
                .sum();
        long free = wanted
                & Objects.requireNonNullElse(claims.remove(self), Claim.NONE).partitions();
        for (Claim other : claims.values()) {
            free &= ~other.partitions();
        }
        // To keep one order, all partitions are read from the same place.
        if (exclusive && (free != wanted || live().size() < ElementTable.PARTITIONS)) {
            end(-1);
            free = free == wanted && held() == 0 ? free : 0;
        }
        begin(free & ~held(), lease, exclusive);
    }

    /** @param inOneOrder whether the tenures end together, so that no row overtakes a stale one of another partition */
    private void begin(long partitions, Lease lease, boolean inOneOrder) {
        if (partitions != 0) {
            serials++;
            AtomicBoolean common = new AtomicBoolean();
            IntStream.range(0, ElementTable.PARTITIONS)
                    .filter(partition -> has(partitions, partition))
                    .forEach(partition -> tenures.set(
                            partition,
                            new Tenure(partition, lease, serials, inOneOrder ? common : new AtomicBoolean())));
            onChange.run();
        }
    }

    private static boolean has(long partitions, int partition) {
        return (partitions >>> partition & 1) != 0;
    }
}
