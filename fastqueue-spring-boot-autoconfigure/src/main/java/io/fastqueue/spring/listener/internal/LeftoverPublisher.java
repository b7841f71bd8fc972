package io.fastqueue.spring.listener.internal;

import io.fastqueue.spring.internal.Threads;
import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.worker.Leftover;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.context.PayloadApplicationEvent;
import org.springframework.context.event.AbstractApplicationEventMulticaster;
import org.springframework.context.event.ApplicationEventMulticaster;
import org.springframework.context.event.SimpleApplicationEventMulticaster;
import org.springframework.context.support.AbstractApplicationContext;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;

/**
 * Publishes {@link LeftoverEvent}s so that a listener which throws or hangs costs no other call its turn.
 *
 * <p>Each call has a thread of its own, which also keeps it clear of the closing thread's interrupt flag: that would close
 * a {@code FileChannel}. Calls are made one at a time, in Spring's order. A call that outlasts its grace period goes on
 * beside those that follow. The grace period of its listener then halves, so a listener that hangs for every queue delays
 * the others by at most twice the first grace period.
 */
public final class LeftoverPublisher {

    private record SlowCall(String queue, Thread thread) {}

    /** How long a transaction's thread waits for each listener. */
    private static final Duration TRANSACTION_GRACE_PERIOD = Duration.ofSeconds(20);

    /** The method is protected, but only the multicaster knows every listener, however it was registered. */
    private static final @Nullable Method LOOKUP = ReflectionUtils.findMethod(
            AbstractApplicationEventMulticaster.class,
            "getApplicationListeners",
            ApplicationEvent.class,
            ResolvableType.class);

    private static final Log log = LogFactory.getLog(LeftoverPublisher.class);

    private final ApplicationContext context;
    private final Duration firstGracePeriod;
    private final IdentityHashMap<ApplicationListener<?>, Duration> gracePeriods = new IdentityHashMap<>();
    private final List<SlowCall> slowCalls = new ArrayList<>();

    LeftoverPublisher(ApplicationContext context, Duration firstGracePeriod) {
        this.context = context;
        this.firstGracePeriod = firstGracePeriod;
    }

    /**
     * Publishes the elements that the end of a transaction keeps out of their queue, when no caller can be told. They are
     * all of one kind. This never throws, since the transaction is over.
     *
     * @param kept whether the queue has them as dead letters too
     */
    public static void publishUndelivered(
            ApplicationContext context, String queue, List<Leftover<?>> left, boolean kept) {
        String elements = left.size() + " element(s) of a transaction";
        String problem = left.get(0).kind() == Leftover.Kind.IN_DOUBT
                ? "does not deliver the " + elements + " whose outcome is unknown"
                : "could no longer take the " + elements + " that has ended";
        isolated(
                queue,
                () -> new LeftoverPublisher(context, TRANSACTION_GRACE_PERIOD)
                        .warnAndPublish(queue, problem, left, kept));
    }

    /** Logs why a queue has leftovers, in words that go on from its name, and publishes them. */
    void warnAndPublish(String queue, String problem, List<Leftover<?>> left, boolean kept) {
        String fate = kept
                ? "They are kept as dead letters. Replay them if the transaction has committed."
                : "They are lost unless a listener of LeftoverEvent saves them.";
        log.warn("Queue '" + queue + "' " + problem + ". " + fate);
        publish(new LeftoverEvent(queue, left));
    }

    /** Calls the listeners of the context, and then those of its ancestors. */
    void publish(LeftoverEvent leftovers) {
        ApplicationEvent event = new PayloadApplicationEvent<>(context, leftovers);
        for (ApplicationContext each = context; each != null; each = each.getParent()) {
            listenersOf(each, event).forEach(listener -> call(listener, event, leftovers.queue()));
        }
    }

    /** Returns a context's own listeners of an event, in order. A multicaster of an unknown kind counts as one listener. */
    @SuppressWarnings("unchecked")
    private static Collection<ApplicationListener<?>> listenersOf(ApplicationContext context, ApplicationEvent event) {
        ApplicationEventMulticaster multicaster = context.getAutowireCapableBeanFactory()
                .getBean(
                        AbstractApplicationContext.APPLICATION_EVENT_MULTICASTER_BEAN_NAME,
                        ApplicationEventMulticaster.class);
        if (LOOKUP == null || !(multicaster instanceof AbstractApplicationEventMulticaster)) {
            ApplicationListener<ApplicationEvent> all = multicaster::multicastEvent;
            return List.of(all);
        }
        ReflectionUtils.makeAccessible(LOOKUP);
        return (Collection<ApplicationListener<?>>) Objects.requireNonNull(
                ReflectionUtils.invokeMethod(LOOKUP, multicaster, event, ResolvableType.forInstance(event)));
    }

    private void call(ApplicationListener<?> listener, ApplicationEvent event, String queue) {
        // A multicaster calls it as Spring does, and so passes over a lambda that turns out to take another type.
        SimpleApplicationEventMulticaster single = new SimpleApplicationEventMulticaster();
        single.addApplicationListener(listener);
        Runnable save = () -> isolated(queue, () -> single.multicastEvent(event));
        Thread thread = Threads.startDaemon("fastqueue-handover-" + queue, save);
        Duration wait = gracePeriods.getOrDefault(listener, firstGracePeriod);
        if (!Threads.joinUninterruptibly(thread, wait)) {
            gracePeriods.put(listener, wait.dividedBy(2));
            slowCalls.add(new SlowCall(queue, thread));
            log.warn("A listener is slow to save what was left in queue '" + queue
                    + "'. The other listeners of LeftoverEvent are called without waiting for it.");
        }
    }

    /** Waits for the calls that still run. Any that outlasts the timeout is logged with its stack, and interrupted. */
    void awaitSlowCalls(Duration timeout) {
        long start = System.nanoTime();
        for (SlowCall call : slowCalls) {
            if (!Threads.joinUninterruptibly(call.thread, timeout.minusNanos(System.nanoTime() - start))) {
                Exception place =
                        new Exception("A listener of LeftoverEvent did not return in time, and was interrupted here");
                place.setStackTrace(call.thread.getStackTrace());
                logNotSaved(call.queue, place);
                call.thread.interrupt();
            }
        }
    }

    /** Runs a step in the handover of a queue. It logs a failure, so that the other steps still run. */
    static void isolated(String queue, Runnable step) {
        try {
            step.run();
        } catch (Throwable e) {
            logNotSaved(queue, e);
        }
    }

    private static void logNotSaved(String queue, Throwable cause) {
        log.error("What was left in queue '" + queue + "' may not have been saved.", cause);
    }
}
