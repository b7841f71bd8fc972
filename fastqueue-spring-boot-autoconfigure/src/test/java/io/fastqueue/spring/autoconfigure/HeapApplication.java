package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.LONG;

import io.fastqueue.IQueue;
import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.listener.QueueListeners;
import java.io.IOException;
import java.util.Collections;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.EventListener;

/** The application that {@link HeapTest} runs in a small heap. Its first argument says what it does. */
class HeapApplication {

    static final int BACKLOG = 2_000_000;

    private static final CountDownLatch closing = new CountDownLatch(1);

    @SuppressWarnings("UnusedVariable") // it only takes room
    private static volatile Object[] ballast;

    public static void main(String[] args) throws InterruptedException {
        ConfigurableApplicationContext context = new SpringApplicationBuilder(
                        FastqueueAutoConfiguration.class, HeapApplication.class)
                .web(WebApplicationType.NONE)
                .properties(
                        "fastqueue.shutdown-timeout=5s",
                        "fastqueue.queues.orders.capacity=" + BACKLOG,
                        "fastqueue.queues.unread.capacity=" + BACKLOG,
                        "fastqueue.queues.small.capacity=8192",
                        "fastqueue.queues.late=")
                .run();
        QueueListeners listeners = Contexts.listeners(context);
        IQueue<Object> orders = Contexts.queue(context, "orders");
        switch (args[0]) {
            case "backlog" -> {
                listeners.of("orders").pause();
                IQueue<Object> queue = Contexts.queue(context, args[1]);
                LongStream.range(0, BACKLOG).forEach(queue::push);
                Contexts.queue(context, "late").push("secret");
            }
            case "fill" -> {
                IQueue<Object> small = Contexts.queue(context, "small");
                small.push("keeps the monitor reading");
                LongStream.range(0, 1000).forEach(orders::push);
                fillTheHeapForASecond();
                small.tryPushBulk(Collections.nCopies(8192, "one too many"));
                orders.push(0L);
                System.out.println("#idle " + listeners.awaitIdle(LONG) + ", "
                        + listeners.of("orders").state());
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
        System.out.println("#ready");
    }

    private static void fillTheHeapForASecond() {
        long start = System.nanoTime();
        long nanos = TimeUnit.MILLISECONDS.toNanos(1200);
        int length = 1 << 14;
        while (length > 1 || System.nanoTime() - start < nanos) {
            try {
                Object[] more = new Object[length];
                more[0] = ballast;
                ballast = more;
            } catch (OutOfMemoryError full) {
                start = length > 1 ? System.nanoTime() : start;
                length = Math.max(1, length / 16);
            }
        }
        ballast = null;
    }

    @Bean
    static SmartLifecycle closeSignal() {
        return new ShutdownTest.AtPhase(Integer.MAX_VALUE, closing::countDown);
    }

    @QueueListener("orders")
    void handle(Object order) {}

    @QueueListener("late")
    void failDuringTheClose(String element) throws InterruptedException, IOException {
        closing.await();
        throw new IOException("The database has gone");
    }

    @EventListener(condition = "#event.queue == 'orders' or #event.queue == 'unread'")
    void save(LeftoverEvent event) {
        long next = 0;
        for (long element : event.elements(Long.class)) {
            next += element == next ? 1 : 0;
        }
        System.out.println("#saved in order " + next);
    }
}
