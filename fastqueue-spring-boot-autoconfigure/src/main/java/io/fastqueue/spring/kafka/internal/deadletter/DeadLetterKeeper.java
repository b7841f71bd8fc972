package io.fastqueue.spring.kafka.internal.deadletter;

import io.fastqueue.spring.internal.RetryingThread;
import io.fastqueue.spring.kafka.internal.client.Clients;
import io.fastqueue.spring.kafka.internal.client.KafkaTroubles;
import io.fastqueue.spring.kafka.internal.client.Route;
import io.fastqueue.spring.kafka.internal.consumer.Inbox;
import io.fastqueue.spring.kafka.internal.format.RecordFormat;
import io.fastqueue.worker.DeadLetters;
import io.fastqueue.worker.internal.deadletter.DeadLetterBounds;
import io.fastqueue.worker.internal.deadletter.DeadLetterService;
import io.fastqueue.worker.internal.durable.DurableSource.UnavailableException;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RetriableException;
import org.springframework.core.NestedExceptionUtils;

/**
 * Looks after a queue's dead letters on Kafka. The dead-letter topic only ever gets dead letters. What becomes of them
 * is written as {@link Mark}s to a compacted topic beside it. Marks only add up, so instances need no agreement: each
 * reads both topics.
 *
 * <p>One thread does that in rounds. Each catches up, settles finished replays, serves one request, delivers replays,
 * and drops what {@code drop-oldest} lets go. A failure here is no {@link KafkaTroubles}, since the queue works without
 * these rights.
 */
public final class DeadLetterKeeper {

    private record Request<R>(Supplier<R> work, CompletableFuture<R> result) {}

    private static final long INTERVAL_MILLIS = 2000;
    private static final long MIN_INTERVAL_MILLIS = 20;
    private static final long REFUSED_INTERVAL_MILLIS = 60_000;
    private static final Duration FIRST_COUNT_WAIT = Duration.ofSeconds(10);
    private static final Duration LAST_WAIT = Duration.ofSeconds(5);

    public final DeadLetterBounds bounds;
    public final OpenDeadLetters open;
    public final DeadLetterTopic topic;
    public final Replays replays;
    final DeadLetterService<TopicDeadLetter> service;
    final DeadLetterLog log;

    private final Route route;
    private final Inbox inbox;
    private final RetryingThread thread;
    private final Queue<Request<?>> requests = new ConcurrentLinkedQueue<>();

    private volatile long startedAt;

    /** Whether a round has ended, well or not. */
    private volatile boolean looked;

    /** Whether the present failure has been logged. Only the thread uses it. */
    private boolean warned;

    public DeadLetterKeeper(
            Clients clients, RecordFormat format, Inbox inbox, KafkaTroubles trouble, boolean mayCreate) {

        this.route = clients.route();
        this.inbox = inbox;
        this.thread = new RetryingThread(route.queue() + "-letter-keeper", this::run, this::fail);
        // The queue's byte budget is for what this instance holds, and so not for dead letters on a topic.
        this.bounds = new DeadLetterBounds(
                "Queue '" + route.queue() + "'", () -> 0, DeadLetters.DEFAULT_CAPACITY, this::onRoom);
        this.service =
                new DeadLetterService<>(new TopicDeadLetterStore(this, new DeadLetterHeaders(route), format), bounds);
        this.open = new OpenDeadLetters(service, bounds, OpenDeadLetters.DEFAULT_ROOM);
        this.topic = new DeadLetterTopic(clients, trouble, mayCreate, bounds, open);
        this.replays = new Replays(route, format, open, inbox, topic, thread::wake);
        this.log = new DeadLetterLog(clients, open, mayCreate);
    }

    private void onRoom() {
        topic.updateJam(false);
    }

    public void start() {
        if (!thread.isStarted()) {
            startedAt = System.nanoTime();
        }
        thread.start();
    }

    /** Returns whether fetching must pause. It waits a while for the first count, which may find the store full. */
    public boolean pausesFetching() {
        return topic.isJammed() || (!looked && System.nanoTime() - startedAt < FIRST_COUNT_WAIT.toNanos());
    }

    private void run() throws InterruptedException {
        while (!thread.isStopping()) {
            try (log) {
                while (!thread.isStopping()) {
                    round();
                    warned = false;
                    thread.pause(MIN_INTERVAL_MILLIS, requests.isEmpty() ? INTERVAL_MILLIS : 0);
                }
            } catch (RuntimeException e) {
                if (!thread.isStopping()) {
                    fail(e);
                    thread.pause(MIN_INTERVAL_MILLIS, isOutage(e) ? INTERVAL_MILLIS : REFUSED_INTERVAL_MILLIS);
                }
            }
        }
    }

    private void round() {
        Request<?> request = requests.peek(); // before catching up, so that it sees all that came before it
        Runnable answer = () -> {};
        try {
            log.catchUp();
            replays.settle(log);
            if (request != null) {
                answer = serve(request);
                requests.remove(request);
            }
            replays.deliver(log);
        } finally {
            open.updateBounds(); // only now, so that a blocked consumer finds the replays ahead of its backlog
            looked = true;
            answer.run();
        }
        // One instance drops for all, so that no dead letter is counted as lost twice.
        if (replays.owns(0)) {
            bounds.addLost(service.dropSurplus(0));
        }
    }

    /** Does the work of a request, and returns what answers it. */
    private static <R> Runnable serve(Request<R> request) {
        try {
            R value = request.work.get();
            return () -> request.result.complete(value);
        } catch (RuntimeException e) {
            return () -> request.result.completeExceptionally(e);
        }
    }

    private void fail(Throwable error) {
        looked = true;
        refuseRequests(error);
        // The lag monitor reports an outage, and an instance that only pushes needs none of the rights.
        if (!warned && !isOutage(error) && inbox.isFetching()) {
            warned = true;
            KafkaTroubles.log.warn(explain(error));
        }
    }

    private void refuseRequests(Throwable error) {
        for (Request<?> request = requests.poll(); request != null; request = requests.poll()) {
            request.result.completeExceptionally(error);
        }
    }

    private static boolean isOutage(Throwable error) {
        return NestedExceptionUtils.getMostSpecificCause(error) instanceof RetriableException;
    }

    /** Takes an error of a Kafka client, which sees only bytes and so quotes no element. */
    private String explain(Throwable error) {
        String text = "Queue '" + route.queue() + "' cannot read or change its dead letters ("
                + KafkaTroubles.describe(error) + ").";
        return NestedExceptionUtils.getMostSpecificCause(error) instanceof AuthorizationException
                ? text + " To count and list them, it needs Read on the topic '" + route.deadLetterTopic()
                        + "'. To replay, discard or drop them, it also needs Read and Write on the compacted topic '"
                        + DeadLetterLog.stateTopicOf(route) + "', and Create until that exists."
                : text;
    }

    /**
     * Has the thread do some work just after it has caught up, and waits for it. Each of its calls to the broker has a
     * time limit.
     */
    <R> R call(Supplier<R> work) {
        Request<R> request = submit(work);
        try {
            return request.result.get();
        } catch (ExecutionException e) {
            throw new UnavailableException(explain(e), e.getCause());
        } catch (InterruptedException e) {
            requests.remove(request);
            Thread.currentThread().interrupt();
            throw new UnavailableException(explain(e), e);
        }
    }

    private <R> Request<R> submit(Supplier<R> work) {
        Request<R> request = new Request<>(work, new CompletableFuture<>());
        requests.add(request);
        if (thread.isAborted()) {
            refuseRequests(stopped());
        } else {
            start();
            thread.wake();
        }
        return request;
    }

    private static IllegalStateException stopped() {
        return new IllegalStateException("The queue has stopped");
    }

    /** Closes the clients until the next start, dead letter or request. */
    public void suspend() {
        topic.suspend();
        settleReplays();
        thread.suspend();
        refuseRequests(stopped());
    }

    /** Ends the threads. */
    public void finish() {
        topic.finish();
        settleReplays();
        thread.abort();
        refuseRequests(stopped());
    }

    /** Settles the replays that are over, so that they are not repeated. */
    private void settleReplays() {
        if (replays.hasUnsettled()) {
            submit(() -> true)
                    .result
                    .exceptionally(error -> false)
                    .completeOnTimeout(false, LAST_WAIT.toMillis(), TimeUnit.MILLISECONDS)
                    .join();
        }
    }
}
