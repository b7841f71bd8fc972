package io.fastqueue.spring.listener.internal;

import io.fastqueue.spring.listener.LeftoverEvent;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.springframework.context.event.EventListener;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;

/**
 * The events of a listener method that is also an {@link EventListener}, and the checks that they can go through its queue.
 *
 * @param classes what the annotation names, if anything
 */
record EventSignature(ListenerMethod listener, List<ResolvableType> classes) {

    private static final Set<String> NO_VALUE = Set.of("void", "java.lang.Void", "kotlin.Unit");

    static Optional<EventSignature> of(ListenerMethod listener) {
        return Optional.ofNullable(AnnotatedElementUtils.findMergedAnnotation(listener.method(), EventListener.class))
                .map(annotation -> new EventSignature(
                        listener,
                        Arrays.stream(annotation.classes())
                                .map(ResolvableType::forClass)
                                .toList()));
    }

    /** Returns a type that all the named classes have, for a method without a parameter. */
    ResolvableType commonType() {
        return classes.size() == 1 ? classes.get(0) : ResolvableType.forClass(Object.class);
    }

    /** Fails the start-up unless each event fits both the queue and the {@code element} that the method takes. */
    void check(String queue, ResolvableType held, ResolvableType element, boolean batches) {
        if (batches && classes.isEmpty()) {
            throw listener.invalid(
                    "The method takes a batch, but Spring would send it only events that are lists themselves.",
                    "For batches, name the events' class, as in @EventListener(OrderPlaced.class). If each event is a"
                            + " list, set the queue's type to java.util.List.");
        }
        for (ResolvableType event : classes.isEmpty() ? List.of(listener.declaredParameter()) : classes) {
            if (event.toClass() == LeftoverEvent.class) {
                throw listener.invalid(
                        "A LeftoverEvent cannot pass through a queue, because it is published"
                                + " when all queues have closed.",
                        "Remove @QueueListener.");
            }
            if (!ListenerMethod.accepts(element, event)) {
                throw listener.invalid(
                        "The method listens for events of " + event + ", but takes " + element + ".",
                        "In the event annotation's classes, name a class that the method can take.");
            }
            if (!ListenerMethod.accepts(held, event)) {
                throw listener.invalid(
                        "The queue '" + queue + "' holds " + held + ", but the method listens for events of " + event
                                + ".",
                        "Listen for that type only, or correct the queue's type.");
            }
        }
        checkNoResult();
    }

    private void checkNoResult() {
        ResolvableType returned = listener.returnType();
        ResolvableType result = returned.hasGenerics() && !listener.isSuspending() ? returned.getGeneric() : returned;
        if (!NO_VALUE.contains(result.toClass().getName())) {
            throw listener.invalid(
                    "The method returns a " + returned + ", but a worker does not publish a result as an event.",
                    "Publish it with an ApplicationEventPublisher, and return void, CompletionStage<Void> or Mono<Void>.");
        }
    }
}
