package io.fastqueue.internal;

import java.util.Arrays;
import java.util.List;
import org.jetbrains.lincheck.datastructures.IntGen;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Param;

/**
 * The calls on a tiny {@link Store} that Lincheck interleaves. A bulk call's first parameter is its length. An
 * item's size is its value, and every poll fails unless it reports just that.
 */
public abstract class StoreOperations {

    private final Store store;
    private final long firstIndex;

    StoreOperations(Store store) {
        this.store = store;
        this.firstIndex = store.removed();
    }

    @Operation
    public boolean offer(@Param(gen = IntGen.class, conf = "1:9") int item) {
        return store.offer(item, item);
    }

    @Operation
    public int offerAll(
            @Param(gen = IntGen.class, conf = "1:4") int length, @Param(gen = IntGen.class, conf = "1:9") int tens) {
        Object[] items = new Object[1 + length];
        long[] sizes = new long[1 + length];
        for (int i = 1; i <= length; i++) {
            sizes[i] = 10L * tens + i;
            items[i] = 10 * tens + i;
        }
        return store.offer(items, sizes, 1, 1 + length);
    }

    @Operation
    public Object poll() {
        long[] size = new long[1];
        Object item = store.poll(size);
        checkSize(item, size[0]);
        return item;
    }

    /** Also fails if the store leaves anything in the array beside what it says it took. */
    @Operation
    public List<Object> pollAll(@Param(gen = IntGen.class, conf = "1:4") int length) {
        Object[] into = new Object[1 + length];
        long[] sizes = new long[1 + length];
        int count = store.poll(into, sizes, length);
        for (int i = 0; i < into.length; i++) {
            if ((into[i] != null) != (i < count)) {
                throw new IllegalStateException("Took " + count + " into " + Arrays.toString(into));
            }
            checkSize(into[i], sizes[i]);
        }
        return Arrays.asList(Arrays.copyOf(into, count));
    }

    private static void checkSize(Object item, long size) {
        if (item != null && (Integer) item != size) {
            throw new IllegalStateException("Item " + item + " came with size " + size);
        }
    }

    @Operation
    public Object pollAt(@Param(gen = IntGen.class, conf = "0:3") int removed) {
        return store.pollAt(firstIndex + removed);
    }

    @Operation
    public int size() {
        return store.size();
    }

    @Operation(runOnce = true)
    public void close() {
        store.close();
    }
}
