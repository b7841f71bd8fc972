package io.fastqueue.spring.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.spring.autoconfigure.FastqueueAutoConfiguration;
import io.fastqueue.spring.listener.QueueListeners;
import io.fastqueue.worker.Listener;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

/** Contexts with one queue, mail, and one bean that listens to it. */
final class ListenerFixture {

    /** A listener bean that records what it gets. */
    static class Recorder {
        private final List<Object> seen = new CopyOnWriteArrayList<>();

        public List<Object> seen() {
            return seen;
        }
    }

    private ListenerFixture() {}

    static ApplicationContextRunner mailWith(String... keys) {
        ApplicationContextRunner runner = new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(FastqueueAutoConfiguration.class))
                .withPropertyValues("fastqueue.queues.mail.capacity=" + IQueue.MIN_CAPACITY);
        for (String key : keys) {
            runner = runner.withPropertyValues("fastqueue.queues.mail." + key);
        }
        return runner;
    }

    @SuppressWarnings("unchecked")
    static IQueue<Object> mail(ApplicationContext context) {
        return context.getBean("mail", IQueue.class);
    }

    static Listener<Object> listener(ApplicationContext context) {
        return context.getBean(QueueListeners.class).of("mail");
    }

    static void awaitIdle(ApplicationContext context) throws InterruptedException {
        assertThat(listener(context).awaitIdle(Duration.ofMinutes(1))).isTrue();
    }

    /** Returns what the {@link Recorder} has got once the listener is idle. */
    static List<Object> handled(ApplicationContext context) throws InterruptedException {
        awaitIdle(context);
        return context.getBean(Recorder.class).seen();
    }

    /** Stops the listener, and fills the queue. */
    static void fill(ApplicationContext context) {
        listener(context).detach(Duration.ofMinutes(1));
        for (int i = 0; i < IQueue.MIN_CAPACITY; i++) {
            assertThat(mail(context).tryPush(i)).isTrue();
        }
    }

    static void assertStartFails(ApplicationContextRunner runner, String... phrases) {
        runner.run(context -> assertThat(context).getFailure().hasMessageContainingAll(phrases));
    }
}
