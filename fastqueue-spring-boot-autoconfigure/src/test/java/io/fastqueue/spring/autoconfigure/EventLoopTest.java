package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.Refusal;
import java.time.Duration;
import java.util.Collections;
import org.junit.jupiter.api.Test;
import reactor.netty.resources.LoopResources;

class EventLoopTest {
    @Test
    void aFullQueueThatBlocksRefusesANettyEventLoopAtOnce() {
        Contexts.runner("fastqueue.queues.mail.capacity=8192", "fastqueue.queues.mail.overflow=block")
                .run(context -> {
                    IQueue<Object> mail = Contexts.queue(context, "mail");
                    mail.tryPushBulk(Collections.nCopies(mail.capacity(), "waiting"));
                    LoopResources loops = LoopResources.create("test", 1, true);
                    try {
                        assertThat(loops.onServer(false).submit(() -> mail.push("more")))
                                .succeedsWithin(Contexts.LONG)
                                .isEqualTo(false);
                        assertThat(mail.stats().rejected(Refusal.FULL)).isEqualTo(1);
                    } finally {
                        mail.close();
                        loops.disposeLater(Duration.ZERO, Contexts.LONG).block();
                    }
                });
    }
}
