package io.fastqueue.spring.service;

import static io.fastqueue.spring.service.ListenerFixture.mail;
import static io.fastqueue.spring.service.ListenerFixture.mailWith;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.listener.QueueListener;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;

/** Nothing pops from a durable queue through a decorator, since what it took would no longer be stored. */
class DecoratedQueueTest {

    @TempDir
    Path directory;

    static class Decorator {
        /** Its name comes before the queue's, so a shutdown gets to it first. */
        @Bean
        IQueue<?> audited(@Qualifier("mail") IQueue<String> mail) {
            return (IQueue<?>) Proxy.newProxyInstance(
                    getClass().getClassLoader(),
                    new Class<?>[] {IQueue.class},
                    (proxy, method, arguments) -> method.invoke(mail, arguments));
        }
    }

    static class Sender {
        @QueueListener("audited")
        void send(String mail) {}
    }

    private ApplicationContextRunner application() {
        return mailWith("implementation=disk", "type=java.lang.String", "disk.directory=" + directory)
                .withUserConfiguration(Decorator.class);
    }

    @Test
    void aListenerOrPipelineOnTheDecoratorIsRefusedWithTheCause() {
        application()
                .withBean(Sender.class)
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageContainingAll(
                                "'mail' is durable", "a crash would lose", "Consume the durable queue itself"));
        application().run(context -> {
            IQueue<?> audited = context.getBean("audited", IQueue.class);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> Pipeline.from("mails", audited)
                            .sink("send", mail -> {})
                            .start())
                    .withMessageContaining("'mail' is durable");
        });
    }

    @Test
    void aShutdownLeavesTheBacklogOnDisk() {
        application().run(context -> mail(context).push("a"));
        application().run(context -> assertThat(mail(context).size()).isOne());
    }
}
