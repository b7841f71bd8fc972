package io.fastqueue.spring.kafka.internal.consumer;

import io.fastqueue.spring.kafka.internal.client.Clients;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;

/**
 * Keeps this instance in the consumer group for as long as a listener, a pipeline or a pop consumes the queue. One that stops
 * may leave records unfinished, and only a new Kafka consumer fetches those again. So each stop also stops the
 * {@link Fetcher}, and starts it again if anything still consumes.
 */
public final class Membership {

    private final Clients clients;
    private final Inbox inbox;
    private final Fetcher fetcher;
    private final Set<Object> consumers = Collections.newSetFromMap(new IdentityHashMap<>());
    private volatile boolean popped;
    private boolean suspended;

    public Membership(Fetcher.Parts parts) {
        this.clients = parts.clients();
        this.inbox = parts.inbox();
        this.fetcher = new Fetcher(parts);
    }

    /** Notes a direct pop. Nobody says when those end, so the membership then lasts until the queue is suspended or closes. */
    public void pop() {
        if (!popped) {
            synchronized (this) {
                clients.requireConsumers();
                popped = true;
                fetch();
            }
        }
    }

    public synchronized void attach(Object consumer) {
        clients.requireConsumers();
        consumers.add(consumer);
        fetch();
    }

    /** Starts the fetcher if it is wanted and is not filling the inbox already. */
    private void fetch() {
        if (isWanted() && !inbox.queue.isClosed() && !inbox.isFetching()) {
            fetcher.start();
        }
    }

    /** If this is the only consumer, gives it no more elements. The fetcher goes on committing what it finishes. */
    public synchronized void beginDrain(Object consumer) {
        if (consumers.size() == 1 && consumers.contains(consumer)) {
            inbox.stopFetching();
        }
    }

    private boolean isWanted() {
        return !consumers.isEmpty() || (popped && !suspended);
    }

    public synchronized void detach(Object consumer) {
        if (consumers.remove(consumer)) {
            leave();
            fetch();
        }
    }

    private void leave() {
        inbox.stopFetching();
        fetcher.stop();
    }

    /** Ignores pops until {@link #resume}, so that a thread that goes on popping keeps no partitions. */
    public synchronized void suspend() {
        suspended = true;
        if (!isWanted()) {
            leave();
        }
    }

    /** Joins the group again if a thread has ever popped, since it may still be waiting in that pop. */
    public synchronized void resume() {
        if (suspended) {
            suspended = false;
            fetch();
        }
    }

    public void awaitDetached() {
        fetcher.awaitStopped();
    }

    /** Ends all fetching, and leaves the group once the workers have finished what they hold. */
    public synchronized void close() {
        inbox.stopFetching();
        fetcher.stopWhenIdle();
        inbox.queue.close();
    }

    /** Leaves the group now, after a close. */
    public void finish() {
        fetcher.stop();
        fetcher.awaitStopped();
    }

    public int partitions() {
        return fetcher.partitions();
    }
}
