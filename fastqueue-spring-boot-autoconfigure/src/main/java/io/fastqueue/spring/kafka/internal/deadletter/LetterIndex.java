package io.fastqueue.spring.kafka.internal.deadletter;

import io.fastqueue.worker.internal.DeadLetterStore;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Which records of the dead-letter topic are this queue's open letters, as far as this instance knows. A letter is
 * <i>listed</i> until a {@link Mark} has it <i>replaying</i> or settles it. Letters and marks may come in any order, and more
 * than once. The index gives its count to the consumer's {@link DeadLetterStore}, which blocks the workers.
 *
 * <p>It has room for a fixed number of letters. The topic is read no further while they fill it.
 */
public final class LetterIndex {

    /** About what a letter takes here. */
    private static final int LETTER_BYTES = 256;

    static final int DEFAULT_ROOM = (int) Math.min(DeadLetterStore.MAX_RETAINED / LETTER_BYTES, 1 << 24);

    /** One partition of the dead-letter topic. */
    private static final class Partition {
        final TreeMap<Long, Letter> listed = new TreeMap<>();
        final TreeMap<Long, Letter> replaying = new TreeMap<>();
        final OffsetRanges replayed = new OffsetRanges();
        final OffsetRanges settled = new OffsetRanges();

        /** Every open letter before this offset is known. */
        long readTo;

        int countOpen(long from, long end) {
            return listed.subMap(from, end).size() + replaying.subMap(from, end).size();
        }

        /** Returns the offset after the open letter that precedes an offset, or 0. */
        long afterPrevious(long offset) {
            Long one = listed.lowerKey(offset);
            Long other = replaying.lowerKey(offset);
            return Math.max(one == null ? 0 : one + 1, other == null ? 0 : other + 1);
        }
    }

    private final DeadLetterStore<?> store;
    private final int room;
    private final Map<Integer, Partition> partitions = new HashMap<>();
    private final Map<Set<String>, Integer> listedByStages = new HashMap<>();
    private final Map<String, Integer> listedByError = new HashMap<>();
    private int listed;
    private int replaying;

    /** Letters that may not be dropped, and are on their way to the topic. */
    private int unwritten;

    LetterIndex(DeadLetterStore<?> store, int room) {
        this.store = store;
        this.room = room;
    }

    private Partition partition(int number) {
        return partitions.computeIfAbsent(number, unused -> new Partition());
    }

    /** Adds a letter that was read from the topic. Returns false if there is no room for it. */
    public synchronized boolean add(Letter letter) {
        Partition partition = partition(letter.partition());
        long offset = letter.offset();
        if (partition.settled.contains(offset)
                || partition.listed.containsKey(offset)
                || partition.replaying.containsKey(offset)) {
            return true;
        }
        if (listed + replaying >= room) {
            return false;
        }
        if (partition.replayed.contains(offset)) {
            partition.replaying.put(offset, letter);
            replaying++;
        } else {
            partition.listed.put(offset, letter);
            count(letter, 1);
        }
        return true;
    }

    /** Adds a letter that this instance wrote, so that it counts at once. A quarter of the room stays for older, unread ones. */
    synchronized void addWritten(Letter letter, boolean countedAsUnwritten) {
        if (listed + replaying < room - room / 4) {
            add(letter);
        }
        addUnwritten(countedAsUnwritten ? -1 : 0);
    }

    private void count(Letter letter, int change) {
        listed += change;
        listedByStages.merge(letter.stages(), change, LetterIndex::sumUnlessZero);
        listedByError.merge(letter.error(), change, LetterIndex::sumUnlessZero);
    }

    private static @Nullable Integer sumUnlessZero(int one, int other) {
        return one + other == 0 ? null : one + other;
    }

    public synchronized void apply(Mark mark) {
        Partition partition = partition(mark.partition());
        Map<Long, Letter> unlisted = partition.listed.subMap(mark.first(), mark.last() + 1);
        unlisted.values().forEach(letter -> count(letter, -1));
        if (mark.kind() == Mark.Kind.REPLAY) {
            partition.replayed.add(mark.first(), mark.last());
            partition.replaying.putAll(unlisted);
            replaying += unlisted.size();
        } else {
            partition.settled.add(mark.first(), mark.last());
            Map<Long, Letter> over = partition.replaying.subMap(mark.first(), mark.last() + 1);
            replaying -= over.size();
            over.clear();
        }
        unlisted.clear();
    }

    /**
     * What was not settled among records that the topic no longer has.
     *
     * @param letters the listed letters
     * @param unread the offsets that were never read, and may have been those of other groups
     */
    record Loss(int letters, long unread) {}

    /**
     * Settles a range of records that the topic no longer has, both ends included. Letters that are replaying stay open,
     * since some instance may have them in hand: {@link Replays} settles them either way.
     */
    synchronized Loss expire(int number, long first, long last) {
        Partition partition = partition(number);
        long unreadFrom = Math.min(Math.max(first, partition.readTo), last + 1);
        Loss loss = new Loss(
                partition.listed.subMap(first, last + 1).size(),
                partition.settled.countAbsent(unreadFrom, last + 1) - partition.countOpen(unreadFrom, last + 1));
        long from = first;
        for (long kept : List.copyOf(partition.replaying.subMap(first, last + 1).keySet())) {
            settle(number, from, kept);
            from = kept + 1;
        }
        settle(number, from, last + 1);
        return loss;
    }

    /** Settles the offsets from one to before another, for this instance only. */
    public void settle(int number, long from, long end) {
        if (from < end) {
            apply(new Mark(Mark.Kind.SETTLED, number, from, end - 1));
        }
    }

    /**
     * Returns the marks for some letters that {@link #listed()} or {@link #replaying()} has returned. Each reaches back to the
     * previous open letter, over settled ones and those of other groups, so that there are never more ranges than letters.
     */
    synchronized List<Mark> marksFor(Mark.Kind kind, Collection<Letter> letters) {
        List<Letter> sorted = new ArrayList<>(letters);
        sorted.sort(Letter.BY_PLACE);
        List<Mark> marks = new ArrayList<>();
        for (Letter letter : sorted) {
            long first = partition(letter.partition()).afterPrevious(letter.offset());
            Mark previous = marks.isEmpty() ? null : marks.get(marks.size() - 1);
            if (previous != null && previous.partition() == letter.partition() && previous.last() + 1 >= first) {
                first = marks.remove(marks.size() - 1).first();
            }
            marks.add(new Mark(kind, letter.partition(), first, letter.offset()));
        }
        return marks;
    }

    /** Returns whether no mark covers an offset. */
    synchronized boolean isUnmarked(int number, long offset) {
        Partition partition = partition(number);
        return !partition.settled.contains(offset) && !partition.replayed.contains(offset);
    }

    /** Returns where to go on reading a partition. */
    synchronized long nextToRead(int number) {
        Partition partition = partition(number);
        return partition.settled.nextAbsent(partition.readTo);
    }

    synchronized void setReadTo(int number, long offset) {
        partition(number).readTo = offset;
    }

    /** Returns the listed letters as far as the topic has been read, oldest first. */
    List<Letter> listed() {
        return oldestFirst(partition -> partition.listed);
    }

    /** Returns up to {@code limit} listed letters with ids above {@code after}, by id, without a look at the others. */
    synchronized List<Letter> listedAfter(long after, int limit) {
        TreeMap<Long, Letter> first = new TreeMap<>();
        partitions.forEach((number, partition) -> {
            for (Letter letter : partition
                    .listed
                    .tailMap(Letter.firstOffsetAfter(after, number))
                    .values()) {
                if (letter.offset() >= partition.readTo || (first.size() == limit && letter.id() > first.lastKey())) {
                    break;
                }
                first.put(letter.id(), letter);
                if (first.size() > limit) {
                    first.pollLastEntry();
                }
            }
        });
        return List.copyOf(first.values());
    }

    /** Returns how many letters are listed of each error's class. */
    synchronized Map<String, Integer> countsByError() {
        return Map.copyOf(listedByError);
    }

    /** Like {@link #listed()}, for those whose replay is not over. */
    List<Letter> replaying() {
        return oldestFirst(partition -> partition.replaying);
    }

    private List<Letter> oldestFirst(Function<Partition, SortedMap<Long, Letter>> section) {
        List<Letter> letters = new ArrayList<>();
        synchronized (this) {
            for (Partition partition : partitions.values()) {
                letters.addAll(
                        section.apply(partition).headMap(partition.readTo).values());
            }
        }
        letters.sort(Letter.OLDEST_FIRST);
        return letters;
    }

    /** Returns the oldest letters that may be dropped, as many as the store has too many. */
    List<Letter> surplus() {
        if (size() <= capacity() || size() == undroppable()) {
            return List.of();
        }
        List<Letter> letters = listed();
        return letters.stream()
                .filter(letter -> store.mayDrop(letter.stages()))
                .limit(Math.max(0, letters.size() - capacity()))
                .toList();
    }

    /** The store must be full well before the index is, or the letters that fill it would never be seen. */
    private int capacity() {
        return Math.min(store.capacity(), room / 2);
    }

    private synchronized int undroppable() {
        int count = 0;
        for (Map.Entry<Set<String>, Integer> entry : listedByStages.entrySet()) {
            count += store.mayDrop(entry.getKey()) ? 0 : entry.getValue();
        }
        return count;
    }

    /** Changes the number of letters that may not be dropped and are on their way to the topic, and updates the store. */
    synchronized void addUnwritten(int change) {
        unwritten += change;
        updateStore();
    }

    /** Gives the store the count, which may block or release the consumer. */
    synchronized void updateStore() {
        int count = undroppable() + unwritten;
        store.setKeptElsewhere(count < capacity() ? count : Math.max(count, store.capacity()));
    }

    public synchronized int size() {
        return listed;
    }

    public synchronized boolean hasReplays() {
        return replaying > 0;
    }

    /** Forgets all letters and marks, because a topic has been deleted. */
    public synchronized void clear() {
        partitions.clear();
        listedByStages.clear();
        listedByError.clear();
        listed = 0;
        replaying = 0;
    }
}
