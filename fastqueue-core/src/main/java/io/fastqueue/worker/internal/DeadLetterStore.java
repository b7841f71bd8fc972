package io.fastqueue.worker.internal;

import io.fastqueue.IQueue;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.RecordedException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The dead letters of one listener, pipeline or sender. It never refuses a letter, so its callers must stop making them
 * while it {@linkplain #isFull() is full}. It has three bounds: the number of letters, the queue's byte budget, and the
 * heap that the letters retain.
 *
 * <p>The stages of a pipeline share one store, and only some may be set to drop letters. Theirs are kept in a section of
 * their own, which never makes the store full and gets what room the other leaves. The store's monitor guards the fields.
 *
 * <p>A durable queue whose letters are outside the process {@linkplain #setKeptElsewhere reports their number} instead.
 */
public final class DeadLetterStore<T> implements DeadLetters<T>, DeadLetterCatalog {

    /** The share of the heap that one store may retain, in bytes. */
    public static final long MAX_RETAINED = Runtime.getRuntime().maxMemory() / 16;

    /** A letter, and how to send it back. */
    public static final class Entry<T> {
        private final DeadLetter<T> letter;
        private final long bytes;
        private final BooleanSupplier replay;
        private final BooleanSupplier discard;
        private long retained;

        /**
         * @param bytes what the element counts against the queue's byte budget
         * @param replay sends it back, and returns whether it could
         * @param discard deletes it where else it is kept, without blocking, and returns whether it could
         */
        public Entry(DeadLetter<T> letter, long bytes, BooleanSupplier replay, BooleanSupplier discard) {
            this.letter = letter;
            this.bytes = bytes;
            this.replay = replay;
            this.discard = discard;
        }

        /** Makes the entry of a letter that is only in memory. */
        public Entry(DeadLetter<T> letter, long bytes, BooleanSupplier replay) {
            this(letter, bytes, replay, () -> true);
        }

        private String errorClass() {
            return RecordedException.classNameOf(letter.error());
        }
    }

    /** Letters by id, and their totals. */
    private final class Section {
        final TreeMap<Long, Entry<T>> entries = new TreeMap<>();
        long bytes;
        long retained;

        void add(Entry<T> entry) {
            entries.put(entry.letter.id(), entry);
            bytes += entry.bytes;
            retained += entry.retained;
            count(entry, 1);
        }

        boolean remove(Entry<T> entry) {
            boolean present = entries.remove(entry.letter.id()) != null;
            if (present) {
                bytes -= entry.bytes;
                retained -= entry.retained;
                count(entry, -1);
            }
            return present;
        }

        private void count(Entry<T> entry, int change) {
            countsByError.merge(entry.errorClass(), change, (old, more) -> old + more == 0 ? null : old + more);
        }
    }

    private final IQueue<?> queue;
    private volatile int capacity;

    /** Null until a consumer has started on a durable queue's store. */
    private volatile @Nullable Predicate<Set<String>> droppableStages;

    private final FailureLog log;
    private final Set<Runnable> onRoom = new CopyOnWriteArraySet<>();
    private final AtomicLong ids = new AtomicLong();

    /** Keeps removals apart, so that none gets a letter that another is replaying. */
    private final ReentrantLock removing = new ReentrantLock();

    private final Section kept = new Section();
    private final Section droppable = new Section();
    private final Map<String, Integer> countsByError = new HashMap<>();
    private final RetainedSize retainedSize = new RetainedSize();
    private int keptElsewhere;
    private long lost;
    private volatile boolean full;

    /**
     * @param title what logs call the consumer
     * @param onRoom runs when the store has stopped being full
     */
    public DeadLetterStore(String title, IQueue<?> queue, int capacity, Runnable onRoom) {
        this.queue = queue;
        this.capacity = capacity;
        this.log = new FailureLog(title);
        this.onRoom.add(onRoom);
    }

    /** Returns the id for a new letter. */
    public long nextId() {
        return ids.incrementAndGet();
    }

    /** Makes all later ids greater than one that is in use. */
    public void skipId(long id) {
        ids.accumulateAndGet(id, Math::max);
    }

    /** Puts a durable queue's store at the service of a consumer that starts, with that one's settings. */
    void serve(int capacity, Predicate<Set<String>> droppableStages, Runnable wake) {
        this.capacity = capacity;
        this.droppableStages = droppableStages;
        onRoom.add(wake);
        long maxBytes = queue.maxBytes();
        boolean blocked;
        synchronized (this) {
            blocked = isAtItsBounds(maxBytes);
            full = blocked;
        }
        if (blocked) {
            logBlocked();
        } else {
            onRoom.forEach(Runnable::run);
        }
    }

    /** Forgets a consumer that has stopped. */
    void stopServing(Runnable wake) {
        onRoom.remove(wake);
    }

    /** Keeps a letter from before a restart. It applies no bound, since the capacity is not known until a consumer starts. */
    public synchronized void restore(Entry<T> entry, boolean mayDrop) {
        weigh(entry);
        (mayDrop ? droppable : kept).add(entry);
    }

    private void weigh(Entry<T> entry) {
        // The estimate may include much that the application holds anyway, so no one letter can fill the store.
        long estimate = retainedSize.of(entry.letter.element(), entry.letter.error());
        entry.retained = Math.max(entry.bytes, Math.min(estimate, MAX_RETAINED / 4));
    }

    public int capacity() {
        return capacity;
    }

    /** Returns whether the consumer lets a letter that failed in some stages be dropped. Without a consumer, none may be. */
    public boolean mayDrop(Set<String> failedIn) {
        Predicate<Set<String>> droppable = droppableStages;
        return droppable != null && droppable.test(failedIn);
    }

    /** Says how many letters that may not be dropped are outside the process. They count against the capacity. */
    public void setKeptElsewhere(int count) {
        long maxBytes = queue.maxBytes();
        boolean filled;
        synchronized (this) {
            keptElsewhere = count;
            filled = becomesFull(maxBytes);
        }
        if (!filled) {
            unblockIfThereIsRoom();
        } else if (droppableStages != null) { // or else there is nothing to block
            logBlocked();
        }
    }

    /** Counts and logs letters that were dropped outside the process. */
    public void addLostElsewhere(int count) {
        synchronized (this) {
            lost += count;
        }
        log.lost(lost(), capacity, 0);
    }

    private boolean becomesFull(long maxBytes) {
        boolean fills = !full && isAtItsBounds(maxBytes);
        if (fills) {
            full = true;
        }
        return fills;
    }

    private void logBlocked() {
        int letters;
        synchronized (this) {
            letters = size() + keptElsewhere;
        }
        log.blocked(letters);
    }

    public boolean isFull() {
        return full;
    }

    /**
     * Keeps the letters of one call, and returns the share of the store that they fill.
     *
     * @param mayDrop whether they are dropped, oldest first, when later letters need their room
     */
    public double add(List<Entry<T>> added, boolean mayDrop) {
        if (added.isEmpty()) {
            return 0;
        }
        long maxBytes = queue.maxBytes();
        long bytes = 0;
        long retained = 0;
        long dropped;
        boolean filled;
        synchronized (this) {
            for (Entry<T> entry : added) {
                weigh(entry);
                bytes += entry.bytes;
                retained += entry.retained;
            }
            added.forEach((mayDrop ? droppable : kept)::add);
            dropped = dropDownTo(mayDrop ? added.size() : 0, maxBytes);
            filled = becomesFull(maxBytes);
        }
        if (dropped > 0) {
            log.lost(lost(), capacity, maxBytes);
        }
        if (filled) {
            logBlocked();
        }
        return share(added.size(), bytes, retained, maxBytes);
    }

    /** Returns how much of the store some letters fill, by whichever bound is nearest. 1 is full. */
    private double share(int count, long bytes, long retained, long maxBytes) {
        double ofBudget = maxBytes == 0 ? 0 : (double) bytes / (double) maxBytes;
        return Math.max(ofBudget, Math.max((double) count / capacity, (double) retained / (double) MAX_RETAINED));
    }

    private boolean isAtItsBounds(long maxBytes) {
        return share(kept.entries.size() + keptElsewhere, kept.bytes, kept.retained, maxBytes) >= 1;
    }

    /** Drops the oldest droppable letters until the bounds hold or only {@code spared} are left. Returns how many went. */
    private long dropDownTo(int spared, long maxBytes) {
        long before = lost;
        while (droppable.entries.size() > spared
                && share(size(), kept.bytes + droppable.bytes, kept.retained + droppable.retained, maxBytes) > 1) {
            Entry<T> oldest = droppable.entries.firstEntry().getValue();
            droppable.remove(oldest);
            if (oldest.discard.getAsBoolean()) {
                lost++;
            }
        }
        return lost - before;
    }

    private synchronized List<Entry<T>> entries() {
        return Stream.concat(kept.entries.values().stream(), droppable.entries.values().stream())
                .sorted(Comparator.comparingLong(entry -> entry.letter.id()))
                .toList();
    }

    @Override
    public List<DeadLetter<T>> list() {
        return entries().stream().map(entry -> entry.letter).toList();
    }

    @Override
    public List<DeadLetter<T>> drain() {
        return remove(entry -> true, false);
    }

    @Override
    public int replay() {
        return remove(entry -> true, true).size();
    }

    @Override
    public int replay(Collection<Long> ids) {
        return remove(among(ids), true).size();
    }

    @Override
    public int discard(Collection<Long> ids) {
        return remove(among(ids), false).size();
    }

    private Predicate<Entry<T>> among(Collection<Long> ids) {
        Set<Long> chosen = Set.copyOf(ids);
        return entry -> chosen.contains(entry.letter.id());
    }

    @Override
    public synchronized Page page(long after, int limit) {
        List<DeadLetter<T>> following = new ArrayList<>();
        for (Section section : List.of(kept, droppable)) {
            // A stream would count the view's entries first.
            Iterator<Entry<T>> entries =
                    section.entries.tailMap(after, false).values().iterator();
            for (int i = 0; i <= limit && entries.hasNext(); i++) {
                following.add(entries.next().letter);
            }
        }
        List<Summary> letters = following.stream()
                .sorted(Comparator.comparingLong(DeadLetter::id))
                .limit(limit)
                .map(each -> new Summary(
                        each.id(), each.failedAt(), each.stage(), each.attempts(), each.error(), each.context()))
                .toList();
        Long next = following.size() > limit ? letters.get(limit - 1).id() : null;
        return new Page(letters, next, Map.copyOf(countsByError));
    }

    @Override
    public int replayGroup(String errorClass) {
        return remove(entry -> entry.errorClass().equals(errorClass), true).size();
    }

    @Override
    public int discardGroup(String errorClass) {
        return remove(entry -> entry.errorClass().equals(errorClass), false).size();
    }

    /** Removes the chosen letters, or those of them that can be replayed, and returns them. */
    private List<DeadLetter<T>> remove(Predicate<Entry<T>> chosen, boolean replay) {
        removing.lock();
        try {
            List<Entry<T>> all = entries();
            List<DeadLetter<T>> removed = new ArrayList<>(all.size());
            for (Entry<T> entry : all) {
                if (chosen.test(entry) && remove(entry, replay)) {
                    removed.add(entry.letter);
                }
            }
            return removed;
        } finally {
            removing.unlock();
            unblockIfThereIsRoom();
        }
    }

    /** A letter leaves before it is replayed, or it could fail again and find its own room taken. */
    private boolean remove(Entry<T> entry, boolean replay) {
        Section section;
        synchronized (this) {
            section = kept.remove(entry) ? kept : droppable.remove(entry) ? droppable : null;
        }
        boolean gone = false;
        try {
            gone = section != null && (replay ? entry.replay : entry.discard).getAsBoolean();
            return gone;
        } finally {
            if (section != null && !gone) {
                synchronized (this) {
                    section.add(entry);
                }
            }
        }
    }

    /** Runs after each removal. A blocked consumer also polls it, since the queue's byte budget may have been raised. */
    public void unblockIfThereIsRoom() {
        long maxBytes = queue.maxBytes();
        synchronized (this) {
            retainedSize.forget();
            if (!full || isAtItsBounds(maxBytes)) {
                return;
            }
            full = false;
        }
        onRoom.forEach(Runnable::run);
    }

    @Override
    public synchronized int size() {
        return kept.entries.size() + droppable.entries.size();
    }

    @Override
    public synchronized long lost() {
        return lost;
    }
}
