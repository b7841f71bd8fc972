package io.fastqueue.internal.backend;

import io.fastqueue.internal.DueHeap;
import io.fastqueue.internal.DueHeap.Entry;
import io.fastqueue.internal.Mutex;
import io.fastqueue.internal.Timekeeper;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The elements of a queue that were pushed for later. They take their room, but are outside the queue's line, so that they
 * hold up nothing. The {@link Timekeeper} has each join the line when it is due, whether or not anyone consumes.
 *
 * <p>Their keys are looked up only when someone first asks by key, and are then remembered as fingerprints. So a push pays
 * nothing for that, and a queue can be searched by a key that it did not know at the push.
 */
public abstract class Delays {
    /** The longest sleep between two readings of the clock, which may be the time of day or a test's. */
    private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** After so many looks at nothing the alarm is disabled, so that an unused queue needs no thread. */
    private static final int IDLE_LOOKS = 50;

    /** How many elements join the line in one locked section. */
    private static final int MAX_JOINING = 1024;

    /** How many entries are copied at once to be looked at without the lock, and so how many a list of keys covers. */
    protected static final int MAX_COPIED = 1 << 17;

    /** The lock that guards this. It also keeps the queue's counts consistent with the moves to the line. */
    protected final Mutex lock;

    /** What is not yet due. */
    protected final DueHeap later = new DueHeap();

    /** Where a store keeps what is in its line, and has been read ahead. The store of a queue in memory has none. */
    protected final DueHeap inLine = new DueHeap();

    /** The clock of the due times, in nanoseconds. */
    public final LongSupplier clock;

    private final Timekeeper.Alarm alarm = new Timekeeper.Alarm(this::look);
    private int idleLooksLeft;
    private long nextLook;

    protected Delays(Mutex lock, LongSupplier clock) {
        this.lock = lock;
        this.clock = clock;
    }

    /** Returns how many elements are not yet due. It may be stale unless the caller has the lock. */
    public abstract int size();

    /** Returns their size against the byte budget, in the same way. */
    public abstract long bytes();

    /** Puts an entry that is due at the end of the line. The caller has the lock. */
    protected abstract void join(Entry entry);

    /** Frees the room of an entry that is discarded. The caller has the lock. */
    protected abstract void drop(Entry entry, boolean wasInLine);

    /** Returns an entry's element, or throws if it cannot be read. The caller has no lock. */
    protected abstract Object elementOf(Entry entry);

    /** Tells the threads that wait that there may be elements or room. The caller has no lock. */
    protected abstract void signal();

    /** Moves up to {@code max} elements of the line to {@link #inLine}, if the store can. The caller has no lock. */
    protected void readAhead(int max) {}

    /** Keeps an entry until it is due. The caller has the lock. */
    protected final void schedule(Entry entry) {
        if (idleLooksLeft == 0) {
            alarm.setEnabled(true);
        }
        idleLooksLeft = IDLE_LOOKS;
        later.add(entry);
        if (entry.dueAt() - nextLook < 0) {
            nextLook = entry.dueAt();
            alarm.ring();
        }
    }

    /** Disables the alarm until the next entry. The caller has the lock, and there is no entry now. */
    protected final void rest() {
        idleLooksLeft = 0;
        alarm.setEnabled(false);
    }

    /** Has all that is due join the line now. */
    public final void catchUp() {
        for (boolean more = true; more; ) {
            more = joinDue();
        }
    }

    /** Has some of what is due join the line, and returns whether any did. */
    private boolean joinDue() {
        int joined = 0;
        lock.lock();
        try {
            for (long now = later.size() == 0 ? 0 : clock.getAsLong();
                    joined < MAX_JOINING && later.hasDue(now);
                    joined++) {
                join(later.first());
                later.removeFirst();
            }
        } finally {
            lock.unlock();
            if (joined > 0) {
                signal();
            }
        }
        return joined > 0;
    }

    /** Runs on the timekeeper's thread, and returns the nanoseconds until it must run again. */
    private long look() {
        joinDue();
        return lock.call(() -> {
            long now = clock.getAsLong();
            nextLook = later.hasDue(now + LOOK_NANOS) ? later.first().dueAt() : now + LOOK_NANOS;
            later.trim();
            if (later.size() == 0 && idleLooksLeft > 0 && --idleLooksLeft == 0) {
                rest();
            }
            return nextLook - now;
        });
    }

    /** Removes the elements of a key, and returns their number. {@code keyOf} gives the text of an element's key. */
    public final int discard(String key, Function<Object, String> keyOf) {
        readAhead(Integer.MAX_VALUE);
        for (boolean more = true; more; ) {
            more = lookUpKeys(keyOf) == MAX_COPIED;
        }
        long wanted = KeyBacklog.fingerprintOf(key);
        int dropped = lock.call(() -> {
            int before = later.size() + inLine.size();
            later.removeIf(each -> each == wanted, entry -> drop(entry, false));
            inLine.removeIf(each -> each == wanted, entry -> drop(entry, true));
            return before - later.size() - inLine.size();
        });
        signal();
        return dropped;
    }

    /** Returns the figures of the {@code limit} keys with the most elements here, and of some others, in no order. */
    public final List<KeyBacklog.Figures> figures(int limit, Set<String> others, Function<Object, String> keyOf) {
        readAhead(MAX_COPIED);
        lookUpKeys(keyOf);
        Map<Long, List<Entry>> byKey =
                copy(key -> key != DueHeap.UNKNOWN_KEY).stream().collect(Collectors.groupingBy(Entry::key));
        Stream<Long> largest = byKey.keySet().stream()
                .sorted(Comparator.comparingInt(
                        key -> -byKey.getOrDefault(key, List.of()).size()))
                .limit(limit);
        return Stream.concat(largest, others.stream().map(KeyBacklog::fingerprintOf))
                .distinct()
                .flatMap(key -> Stream.ofNullable(byKey.get(key)))
                .flatMap(entries -> textOfKey(entries.get(0), keyOf).map(key -> figuresOf(key, entries)).stream())
                .toList();
    }

    private KeyBacklog.Figures figuresOf(String key, List<Entry> entries) {
        long now = clock.getAsLong();
        long wait =
                entries.stream().mapToLong(entry -> entry.dueAt() - now).min().orElseThrow();
        Instant dueAt = wait > 0 ? Instant.now().plusNanos(wait) : null;
        return new KeyBacklog.Figures(key, entries.size(), Duration.ofNanos(Math.max(0, -wait)), 0, dueAt, null);
    }

    /** Looks up the keys of some entries that lack one, and returns how many. */
    private int lookUpKeys(Function<Object, String> keyOf) {
        Map<Long, Long> keys = new HashMap<>();
        for (Entry entry : copy(key -> key == DueHeap.UNKNOWN_KEY)) {
            // A fingerprint is odd, so an element without a key gets a number that matches none.
            keys.put(
                    entry.id(),
                    textOfKey(entry, keyOf).map(KeyBacklog::fingerprintOf).orElse(2L));
        }
        return lock.call(() -> {
            later.setKeys(keys);
            inLine.setKeys(keys);
            return keys.size();
        });
    }

    private Optional<String> textOfKey(Entry entry, Function<Object, String> keyOf) {
        try {
            return Optional.of(keyOf.apply(elementOf(entry)));
        } catch (RuntimeException unreadable) {
            return Optional.empty(); // it has gone meanwhile, or will become a dead letter
        }
    }

    private List<Entry> copy(LongPredicate key) {
        return lock.call(() -> {
            List<Entry> entries = new ArrayList<>();
            inLine.copyTo(entries, key, MAX_COPIED);
            later.copyTo(entries, key, MAX_COPIED);
            return entries;
        });
    }
}
