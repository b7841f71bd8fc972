package io.fastqueue.benchmark;

import io.fastqueue.spring.listener.QueueListener;
import io.micrometer.context.ContextRegistry;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.integration.channel.QueueChannel;
import org.springframework.integration.endpoint.PollingConsumer;
import org.springframework.messaging.MessageHandler;
import org.springframework.messaging.support.GenericMessage;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/**
 * The ways to have Spring call a method on other threads. All are bounded, and make a producer wait for room. Ours run
 * with meters, and the peers without.
 */
public enum Dispatcher {
    LISTENER("@QueueListener"),
    BATCH_LISTENER("@QueueListener, batch"),
    KEYED_LISTENER("@QueueListener, keyed"),
    CONTEXT_LISTENER("@QueueListener, context"),
    ASYNC("@Async"),
    INTEGRATION("Spring Integration QueueChannel");

    private final String label;

    Dispatcher(String label) {
        this.label = label;
    }

    Channel open(Load load, Tallies tallies) {
        return switch (this) {
            case LISTENER -> listener(new Application(load, false, new Single(tallies)));
            case BATCH_LISTENER -> listener(new Application(load, false, new Batch(tallies)));
            case KEYED_LISTENER -> listener(new Application(load, false, new Keyed(tallies)));
            case CONTEXT_LISTENER -> {
                registerTheTrace();
                yield listener(new Application(load, true, new Single(tallies)));
            }
            case ASYNC -> async(load, tallies);
            case INTEGRATION -> integration(load, tallies);
        };
    }

    /** Makes one thread-local the whole context that is propagated. */
    static void registerTheTrace() {
        ContextRegistry registry = ContextRegistry.getInstance();
        // Spring Security is on the class path only for the browser tests.
        List.copyOf(registry.getThreadLocalAccessors()).stream()
                .filter(accessor -> accessor.getClass().getName().startsWith("org.springframework.security."))
                .forEach(accessor -> registry.removeThreadLocalAccessor(accessor.key()));
        registry.registerThreadLocalAccessor("benchmark", Contender.TRACE);
    }

    private static Channel listener(Application application) {
        application.requireMeter("fastqueue.listener.handled");
        return new Channel(new Port.Fast(application.queue()).channel().producer()).closedBy(application::close);
    }

    /** Makes a pool fixed and bounded, with producers that wait for room. */
    static ThreadPoolTaskExecutor bounded(ThreadPoolTaskExecutor executor, Load load) {
        executor.setCorePoolSize(load.consumers());
        executor.setMaxPoolSize(load.consumers());
        executor.setQueueCapacity(load.capacity());
        executor.setRejectedExecutionHandler(Dispatcher::waitForRoom);
        return executor;
    }

    private static Channel async(Load load, Tallies tallies) {
        ThreadPoolTaskExecutor executor = bounded(new ThreadPoolTaskExecutor(), load);
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        context.registerBean("taskExecutor", ThreadPoolTaskExecutor.class, () -> executor);
        context.registerBean(Asynchronous.class, () -> new Asynchronous(tallies));
        context.refresh();
        Asynchronous proxy = context.getBean(Asynchronous.class);
        return new Channel(tally -> {
                    for (int i = 0; i < Load.RUN; i++) {
                        proxy.handle(tally.produce());
                    }
                })
                .closedBy(context::close);
    }

    private static void waitForRoom(Runnable task, ThreadPoolExecutor executor) {
        try {
            executor.getQueue().put(task);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new RejectedExecutionException(e);
        }
    }

    /** Each worker is a poller whose one poll never ends, and waits in the channel when that is empty. */
    private static Channel integration(Load load, Tallies tallies) {
        LoggingSystem.get(Dispatcher.class.getClassLoader())
                .setLogLevel("org.springframework.integration", LogLevel.WARN);
        QueueChannel channel = new QueueChannel(load.capacity());
        MessageHandler handler = message -> tallies.own().consume((Message) message.getPayload());
        ThreadPoolTaskScheduler scheduler = new ThreadPoolTaskScheduler();
        scheduler.setPoolSize(load.consumers());
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        context.registerBean("taskScheduler", ThreadPoolTaskScheduler.class, () -> scheduler);
        for (int i = 0; i < load.consumers(); i++) {
            PollingConsumer poller = new PollingConsumer(channel, handler);
            poller.setMaxMessagesPerPoll(-1);
            poller.setReceiveTimeout(-1);
            context.registerBean("poller" + i, PollingConsumer.class, () -> poller);
        }
        context.refresh();
        return new Channel(Channels.retrying(message -> channel.send(new GenericMessage<>(message)), load.idle()))
                .closedBy(() -> {
                    scheduler.shutdown();
                    context.close();
                });
    }

    @Override
    public String toString() {
        return label;
    }

    record Single(Tallies tallies) {
        @QueueListener(Application.QUEUE)
        void handle(Message message) {
            tallies.own().consume(message);
        }
    }

    record Batch(Tallies tallies) {
        @QueueListener(Application.QUEUE)
        void handle(List<Message> messages) {
            Channels.consumeAll(messages, tallies.own());
        }
    }

    record Keyed(Tallies tallies) {
        @QueueListener(value = Application.QUEUE, key = "account")
        void handle(Message message) {
            tallies.own().consume(message);
        }
    }

    @EnableAsync
    static class Asynchronous {
        private final Tallies tallies;

        Asynchronous(Tallies tallies) {
            this.tallies = tallies;
        }

        @Async
        public void handle(Message message) {
            tallies.own().consume(message);
        }
    }
}
