package io.fastqueue.sample.browser;

import static org.awaitility.Awaitility.await;

import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.listener.QueueListeners;
import io.fastqueue.worker.Listener;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;

/** A queue whose listener fails every element but "fine", until it is mended. */
class Webhooks {

    static final String MESSAGE = "<img src=x onerror=alert(1)> answered 502";

    final List<String> delivered = new CopyOnWriteArrayList<>();
    volatile boolean mended;

    private final ApplicationContext application;

    Webhooks(ApplicationContext application) {
        this.application = application;
    }

    @Bean
    static IQueue<String> hooks() {
        return QueueBuilder.<String>named("hooks").build();
    }

    @QueueListener("hooks")
    void deliver(String hook) throws IOException, TimeoutException {
        if (mended || hook.equals("fine")) {
            delivered.add(hook);
        } else if (hook.endsWith("slow")) {
            throw new TimeoutException(MESSAGE);
        } else if (hook.endsWith("wrapped")) {
            throw new IllegalStateException("Not sent", new IOException(MESSAGE));
        } else {
            throw new IOException(MESSAGE);
        }
    }

    Listener<?> listener() {
        return application.getBean(QueueListeners.class).of("hooks");
    }

    /** Starts afresh with dead letters of two errors, in this order. */
    void fail(int ioExceptions, int timeouts) {
        mended = false;
        delivered.clear();
        listener().deadLetters().discard();
        failMore(ioExceptions, timeouts);
    }

    void failMore(int ioExceptions, int timeouts) {
        int expected = listener().stats().deadLetters() + ioExceptions + timeouts;
        for (int i = 0; i < ioExceptions + timeouts; i++) {
            queue().push(BusyApplication.ELEMENT + " " + i + (i < ioExceptions ? "" : " slow"));
        }
        await().until(() -> listener().stats().deadLetters() == expected);
    }

    @SuppressWarnings("unchecked")
    IQueue<String> queue() {
        return application.getBean("hooks", IQueue.class);
    }
}
