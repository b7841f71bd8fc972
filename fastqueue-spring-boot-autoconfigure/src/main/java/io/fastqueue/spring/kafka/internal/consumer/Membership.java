package io.fastqueue.spring.kafka.internal.consumer;

import io.fastqueue.spring.kafka.internal.client.RetryingThread;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadFactory;

/**
 * Keeps this instance in the consumer group for as long as a listener, a pipeline or a pop consumes the queue. One that stops
 * may leave records unfinished, and only a new Kafka consumer fetches those again. So each stop ends the current
 * {@link Fetcher}, and starts another if anything still consumes.
 */
public final class Membership {

    private final Fetcher.Parts parts;
    private final Inbox inbox;
    private final ThreadFactory threads;
    private final Set<Object> consumers = Collections.newSetFromMap(new IdentityHashMap<>());
    private volatile Optional<Fetcher> fetcher = Optional.empty();
    private volatile Optional<Fetcher> leaving = Optional.empty();
    private volatile boolean popped;
    private boolean suspended;

    public Membership(Fetcher.Parts parts) {
        this.parts = parts;
        this.inbox = parts.inbox();
        this.threads = RetryingThread.threads(parts.clients().route().queue() + "-fetcher");
    }

    /** Notes a direct pop. Nobody says when those end, so the membership then lasts until the queue is suspended or closes. */
    public void pop() {
        if (!popped) {
            synchronized (this) {
                parts.clients().requireConsumers();
                popped = true;
                fetch();
            }
        }
    }

    public synchronized void attach(Object consumer) {
        parts.clients().requireConsumers();
        consumers.add(consumer);
        fetch();
    }

    /** Starts a fetcher if one is wanted and none runs. */
    private void fetch() {
        if (isWanted() && !inbox.queue.isClosed() && !inbox.isFetching()) {
            fetcher.ifPresent(Fetcher::end);
            Fetcher next = new Fetcher(parts, threads, fetcher.orElse(null));
            next.start();
            fetcher = Optional.of(next);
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
        leaving = fetcher;
        leaving.ifPresent(Fetcher::end);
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
        leaving.ifPresent(Fetcher::awaitEnd);
    }

    /** Ends all fetching, and leaves the group once the workers have finished what they hold. */
    public synchronized void close() {
        inbox.stopFetching();
        fetcher.ifPresent(Fetcher::endWhenIdle);
        inbox.queue.close();
    }

    /** Leaves the group now, after a close. */
    public void finish() {
        fetcher.ifPresent(Fetcher::end);
        fetcher.ifPresent(Fetcher::awaitEnd);
    }

    public int partitions() {
        return fetcher.map(Fetcher::partitions).orElse(0);
    }
}
