package io.fastqueue.spring.listener.internal;

import java.util.concurrent.CompletableFuture;
import org.springframework.core.ReactiveAdapter;
import reactor.core.publisher.Flux;

/** Subscribes to a listener's reactive result. It is a class of its own, since Reactor may be absent. */
final class Publishers {

    private Publishers() {}

    /**
     * Returns a future that ends with the publisher, and whose cancellation cancels the subscription. The worker's trace and
     * MDC go into Reactor's context.
     */
    static CompletableFuture<?> subscribe(ReactiveAdapter adapter, Object result) {
        return Flux.from(adapter.toPublisher(result)).then().contextCapture().toFuture();
    }
}
