package io.fastqueue.spring.kafka.internal;

import io.fastqueue.IQueue;
import io.fastqueue.spring.kafka.internal.RecordFormat.Encoded;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.DeadLetterOverflow;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.internal.DeadLetterStore;
import io.fastqueue.worker.internal.FailureLog;
import java.time.Instant;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** The dead letters of a {@link Sender}. Replayed ones wait here for it, since the outbox may be full. */
final class Unsendable<T> {

    private static final long NO_SEQUENCE = -1;

    final Queue<Outgoing> replayed = new ConcurrentLinkedQueue<>();

    private final IQueue<?> outbox;
    private final Trouble trouble;
    private final boolean mayDrop;
    private final FailureLog log;
    private final DeadLetterStore<T> store;
    private final AtomicLong replays = new AtomicLong();
    private final Semaphore room = new Semaphore(0);

    Unsendable(IQueue<?> outbox, Trouble trouble, DeadLetterOverflow overflow) {
        this.outbox = outbox;
        this.trouble = trouble;
        this.mayDrop = overflow == DeadLetterOverflow.DROP_OLDEST;
        String title = "The sender of queue '" + outbox.name() + "'";
        this.log = new FailureLog(title);
        this.store = new DeadLetterStore<>(title, outbox, DeadLetters.DEFAULT_CAPACITY, () -> {
            updateTrouble();
            room.release();
        });
    }

    DeadLetters<T> letters() {
        return store;
    }

    /** Keeps a record, and the copy of its element that the dead letter shows. */
    void add(Encoded record, T element, Throwable error) {
        DeadLetter<T> letter =
                new DeadLetter<>(store.nextId(), element, error, 1, Instant.now(), outbox.name(), NO_SEQUENCE, null);
        store.add(List.of(new DeadLetterStore.Entry<>(letter, record.value().length, () -> replay(record))), mayDrop);
        log.failed(1, 1, false, error, null);
        updateTrouble();
    }

    private boolean replay(Encoded record) {
        if (outbox.isClosed()) {
            return false;
        }
        Outgoing again = new Outgoing(record, null);
        replays.incrementAndGet();
        return replayed.add(again);
    }

    /** Returns how many have been replayed in all. */
    long replays() {
        return replays.get();
    }

    boolean isFull() {
        return store.isFull();
    }

    /** Waits until the store has room, or for a moment. */
    void awaitRoom() throws InterruptedException {
        boolean unused = room.tryAcquire(IQueue.DEFAULT_WAIT.toNanos(), TimeUnit.NANOSECONDS);
    }

    void budgetChanged() {
        store.unblockIfThereIsRoom();
    }

    private synchronized void updateTrouble() {
        if (isFull()) {
            trouble.report(Trouble.Kind.BLOCKED, "unsendable elements fill their store: replay or discard them");
        } else {
            trouble.clear(Trouble.Kind.BLOCKED);
        }
    }
}
