package com.example.async;

import io.fastqueue.spring.listener.QueueListener;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Configuration;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.AsyncConfigurer;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@SpringBootApplication
public class ShopApplication {
    public static void main(String[] args) {
        SpringApplication.run(ShopApplication.class, args);
    }
}

/** New: sends every @Async that names no executor to the queue "background". */
@Configuration
@EnableAsync
class AsyncConfiguration implements AsyncConfigurer {
    private final Executor executor;

    AsyncConfiguration(@Qualifier("backgroundExecutor") Executor executor) {
        this.executor = executor;
    }

    @Override
    public Executor getAsyncExecutor() {
        return executor;
    }
}

record OrderPlaced(long id) {}

@Component
class Chores {
    private static final Logger log = LoggerFactory.getLogger(Chores.class);

    @Async("mailExecutor") // unchanged, but your own bean mailExecutor is deleted
    public void mail(long id) {
        log.info("Mailed order {} on {}", id, Thread.currentThread().getName());
    }

    @Async // unchanged
    public void audit(long id) {
        log.info("Audited order {} on {}", id, Thread.currentThread().getName());
    }

    @QueueListener("index") // in place of @Async
    @TransactionalEventListener
    @Transactional(propagation = Propagation.REQUIRES_NEW)
    public void index(OrderPlaced event) {
        log.info("Indexed order {} on {}", event.id(), Thread.currentThread().getName());
    }
}

/** Unchanged. */
@RestController
class OrderController {
    private final Chores chores;
    private final ApplicationEventPublisher events;

    OrderController(Chores chores, ApplicationEventPublisher events) {
        this.chores = chores;
        this.events = events;
    }

    @PostMapping("/orders/{id}")
    @Transactional
    public void place(@PathVariable long id) {
        chores.mail(id);
        chores.audit(id);
        events.publishEvent(new OrderPlaced(id));
    }
}
