package io.fastqueue.spring.kafka.internal;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Optional;
import java.util.Set;

/**
 * Keeps this instance in the consumer group for as long as something here consumes the queue. A consumer that stops
 * leaves records unfinished, which only a new {@link Fetcher} gets again, so each stop ends the current one.
 */
final class Membership {

    private final Fetcher.Parts parts;
    private final Inbox inbox;
    private final Set<Object> consumers = Collections.newSetFromMap(new IdentityHashMap<>());
    private volatile Optional<Fetcher> fetcher = Optional.empty();
    private volatile Optional<Fetcher> leaving = Optional.empty();
    private volatile boolean popped;

    Membership(Fetcher.Parts parts) {
        this.parts = parts;
        this.inbox = parts.inbox();
    }

    /** Notes a direct pop. Nobody says when those end, so the membership then lasts until the queue closes. */
    void pop() {
        if (!popped) {
            synchronized (this) {
                parts.clients().requireConsumers();
                popped = true;
                fetch();
            }
        }
    }

    synchronized void attach(Object consumer) {
        parts.clients().requireConsumers();
        consumers.add(consumer);
        fetch();
    }

    private void fetch() {
        if (!inbox.queue.isClosed() && !inbox.isFetching()) {
            fetcher.ifPresent(Fetcher::end);
            Fetcher next = new Fetcher(parts, fetcher.orElse(null));
            next.start();
            fetcher = Optional.of(next);
        }
    }

    /** If this is the only consumer, gives it no more elements. The fetcher goes on committing what it finishes. */
    synchronized void beginDrain(Object consumer) {
        if (consumers.size() == 1 && consumers.contains(consumer)) {
            inbox.stopFetching();
        }
    }

    synchronized void detach(Object consumer) {
        if (consumers.remove(consumer)) {
            inbox.stopFetching();
            leaving = fetcher;
            leaving.ifPresent(Fetcher::end);
            if (popped || !consumers.isEmpty()) {
                fetch();
            }
        }
    }

    void awaitDetached() {
        leaving.ifPresent(Fetcher::awaitEnd);
    }

    /** Ends all fetching, and leaves the group once the workers have finished what they hold. */
    synchronized void close() {
        inbox.stopFetching();
        fetcher.ifPresent(Fetcher::endWhenIdle);
        inbox.queue.close();
    }

    /** Leaves the group now, after a close. */
    void finish() {
        fetcher.ifPresent(Fetcher::end);
        fetcher.ifPresent(Fetcher::awaitEnd);
    }

    int partitions() {
        return fetcher.map(Fetcher::partitions).orElse(0);
    }
}
