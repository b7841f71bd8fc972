package io.fastqueue.internal;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A binary heap of what is due at some time, earliest first. It keeps its entries in two arrays, so each takes 28 bytes and
 * is no object for the collector to copy. Its owner's lock guards it.
 */
public final class DueHeap {
    /** The {@link Entry#key} of an entry whose key has not been looked up. */
    public static final long UNKNOWN_KEY = 0;

    private static final int MIN_LENGTH = 16;

    /** How many numbers an entry has: its time, its id and its key. */
    private static final int STRIDE = 3;

    /**
     * What is due, and when.
     *
     * @param dueAt nanoseconds of any one clock
     * @param id is unique, and orders the entries of one time
     * @param key the fingerprint of its element's key
     */
    public record Entry(
            long dueAt, long id, long key, @Nullable Object item) {}

    private long[] numbers = new long[STRIDE * MIN_LENGTH];
    private @Nullable Object[] items = new Object[MIN_LENGTH];
    private int size;

    public int size() {
        return size;
    }

    /** Returns whether the first entry is due at a time. */
    public boolean hasDue(long now) {
        return size > 0 && numbers[0] - now <= 0;
    }

    public Entry first() {
        return at(0);
    }

    public void add(Entry entry) {
        if (size == items.length) {
            resize(size + size / 2);
        }
        settle(entry, size++);
    }

    public void removeFirst() {
        removeAt(0);
    }

    /** Removes the entries whose key passes a test, and passes each on. */
    public void removeIf(LongPredicate key, Consumer<Entry> removed) {
        for (int index = size - 1; index >= 0; index--) {
            while (index < size && key.test(numbers[STRIDE * index + 2])) { // a removal may move a parent here
                removed.accept(at(index));
                removeAt(index);
            }
        }
    }

    /** Adds the entries whose key passes a test to a list, until that has {@code max}. */
    public void copyTo(List<Entry> list, LongPredicate key, int max) {
        for (int index = 0; index < size && list.size() < max; index++) {
            if (key.test(numbers[STRIDE * index + 2])) {
                list.add(at(index));
            }
        }
    }

    /** Gives entries their keys, by their ids. */
    public void setKeys(Map<Long, Long> keys) {
        for (int at = 0; at < STRIDE * size; at += STRIDE) {
            if (numbers[at + 2] == UNKNOWN_KEY) {
                numbers[at + 2] = keys.getOrDefault(numbers[at + 1], UNKNOWN_KEY);
            }
        }
    }

    /** Gives memory back, if most of it is unused. */
    public void trim() {
        if (items.length > 4L * Math.max(size, MIN_LENGTH)) {
            resize(2 * Math.max(size, MIN_LENGTH));
        }
    }

    private void resize(int length) {
        long[] resized = Arrays.copyOf(numbers, Math.multiplyExact(STRIDE, length));
        items = Arrays.copyOf(items, length);
        numbers = resized;
    }

    /** Moves the gap down to a leaf, and fills it with the last entry. */
    private void removeAt(int index) {
        int gap = index;
        size--;
        for (int child = 2 * gap + 1; child < size; child = 2 * gap + 1) {
            boolean right = child + 1 < size
                    && isAfter(child, numbers[STRIDE * child + STRIDE], numbers[STRIDE * child + STRIDE + 1]);
            gap = move(right ? child + 1 : child, gap);
        }
        if (gap < size) {
            settle(at(size), gap);
        }
        items[size] = null;
    }

    /** Puts an entry in a gap at a leaf, or as far above it as it belongs. */
    private void settle(Entry entry, int leaf) {
        int gap = leaf;
        while (gap > 0 && isAfter((gap - 1) / 2, entry.dueAt, entry.id)) {
            gap = move((gap - 1) / 2, gap);
        }
        numbers[STRIDE * gap] = entry.dueAt;
        numbers[STRIDE * gap + 1] = entry.id;
        numbers[STRIDE * gap + 2] = entry.key;
        items[gap] = entry.item;
    }

    private boolean isAfter(int index, long dueAt, long id) {
        long later = numbers[STRIDE * index] - dueAt;
        return later > 0 || (later == 0 && numbers[STRIDE * index + 1] > id);
    }

    /** Moves an entry into a gap, and returns the new gap. */
    private int move(int index, int gap) {
        System.arraycopy(numbers, STRIDE * index, numbers, STRIDE * gap, STRIDE);
        items[gap] = items[index];
        return index;
    }

    private Entry at(int index) {
        return new Entry(
                numbers[STRIDE * index], numbers[STRIDE * index + 1], numbers[STRIDE * index + 2], items[index]);
    }
}
