package io.fastqueue.soak;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * The items that each worker settled in its latest call. A halt may interrupt that call just as it returns, and the worker
 * then takes it as cut short. So these items, and no others, may come again after a suspend.
 */
final class LatestCalls {

    private final List<List<Item>> ofAllThreads = new CopyOnWriteArrayList<>();
    private final ThreadLocal<List<Item>> ofThisThread = ThreadLocal.withInitial(() -> {
        List<Item> items = new ArrayList<>();
        ofAllThreads.add(items);
        return items;
    });

    void beginCall() {
        ofThisThread.get().clear();
    }

    void add(Item item) {
        ofThisThread.get().add(item);
    }

    /** Removes and returns the items, once the threads have ended. */
    List<Item> drain() {
        List<Item> items = ofAllThreads.stream().flatMap(List::stream).toList();
        ofAllThreads.clear();
        return items;
    }
}
