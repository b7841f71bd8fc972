package io.fastqueue.spring.service;

import static io.fastqueue.spring.service.ListenerFixture.assertStartFails;
import static io.fastqueue.spring.service.ListenerFixture.fill;
import static io.fastqueue.spring.service.ListenerFixture.handled;
import static io.fastqueue.spring.service.ListenerFixture.listener;
import static io.fastqueue.spring.service.ListenerFixture.mail;
import static io.fastqueue.spring.service.ListenerFixture.mailWith;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.service.ListenerFixture.Recorder;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.context.event.ApplicationEventMulticaster;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.context.event.SimpleApplicationEventMulticaster;
import org.springframework.core.ResolvableType;
import org.springframework.core.ResolvableTypeProvider;
import org.springframework.core.annotation.Order;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.annotation.Async;
import reactor.core.publisher.Mono;

class QueuedEventTest {

    public record Placed(int id) {}

    record Cancelled(int id) {}

    static class Conditional extends Recorder {
        @EventListener(condition = "#placed.id > 0")
        @QueueListener("${app.queue:mail}")
        void on(Placed placed) {
            seen().add(placed);
            seen().add(Thread.currentThread().getName().startsWith("fastqueue-mail-"));
        }
    }

    @Test
    void anEventThatMeetsTheConditionIsHandledOnceByAWorker() {
        mailWith().withBean(Conditional.class).run(context -> {
            context.publishEvent(new Placed(0));
            context.publishEvent(new Cancelled(1));
            context.publishEvent(new Placed(2));
            assertThat(handled(context)).containsExactly(new Placed(2), true);
        });
    }

    static class Several extends Recorder {
        @EventListener({Placed.class, Cancelled.class})
        @QueueListener("mail")
        Mono<Void> on(Record event) {
            return Mono.fromRunnable(() -> seen().add(event));
        }
    }

    static class NoParameter extends Recorder {
        @EventListener(Placed.class)
        @QueueListener(value = "mail", key = "id")
        void on() {
            seen().add("called");
        }
    }

    record Created<T>(T entity) implements ResolvableTypeProvider {
        @Override
        public ResolvableType getResolvableType() {
            return ResolvableType.forClassWithGenerics(Created.class, entity.getClass());
        }
    }

    static class Generic extends Recorder {
        @EventListener
        @QueueListener("mail")
        void on(Created<String> event) {
            seen().add(event);
        }
    }

    static class Batches extends Recorder {
        @EventListener({Placed.class, Cancelled.class})
        @QueueListener("mail")
        void on(List<Record> events) {
            seen().add(List.copyOf(events));
        }
    }

    static Stream<Arguments> signatures() {
        return Stream.of(
                arguments(Several.class, List.of(new Placed(1), new Cancelled(2))),
                arguments(NoParameter.class, List.of("called")),
                arguments(Generic.class, List.of(new Created<>("a"))),
                arguments(Batches.class, List.of(List.of(new Placed(1), new Cancelled(2)))));
    }

    @ParameterizedTest
    @MethodSource("signatures")
    void aMethodGetsTheEventsThatSpringSelectsForIt(Class<?> bean, List<Object> expected) {
        mailWith().withBean(bean).run(context -> {
            listener(context).detach(Duration.ofMinutes(1));
            Stream.of(new Placed(1), new Cancelled(2), new Created<>("a"), new Created<>(3))
                    .forEach(context::publishEvent);
            listener(context).start();
            assertThat(handled(context)).isEqualTo(expected);
        });
    }

    static class Lists extends Recorder {
        @EventListener
        @QueueListener("mail")
        void on(List<?> event) {
            seen().add(event);
        }
    }

    @Test
    void anEventThatIsAListIsOneElementOfAQueueOfLists() {
        mailWith("type=java.util.List").withBean(Lists.class).run(context -> {
            context.publishEvent(List.of(1, 2));
            assertThat(handled(context)).containsExactly(List.of(1, 2));
        });
    }

    static class Ordered extends Recorder {
        private final ApplicationContext context;

        Ordered(ApplicationContext context) {
            this.context = context;
        }

        @Order(3)
        @EventListener(Placed.class)
        void after() {
            seen().add("after " + mail(context).stats().pushed());
        }

        @Order(2)
        @EventListener
        @QueueListener("mail")
        void on(Placed placed) {}

        @Order(1)
        @EventListener(Placed.class)
        void before() {
            seen().add("before " + mail(context).stats().pushed());
        }
    }

    @Test
    void thePushHasTheMethodsPlaceAmongTheListeners() {
        mailWith().withBean(Ordered.class).run(context -> {
            context.publishEvent(new Placed(1));
            assertThat(handled(context)).containsExactly("before 0", "after 1");
        });
    }

    @Test
    void aRefusalIsAnExceptionThatNamesTheCauseButDoesNotPrintTheEvent() {
        mailWith().withBean(Conditional.class).run(context -> {
            fill(context);
            String refused = "The queue 'mail' refused an event of " + Placed.class.getName() + ", because it ";
            assertThatThrownBy(() -> context.publishEvent(new Placed(1)))
                    .isInstanceOf(TaskRejectedException.class)
                    .hasMessage(refused + "has no room for it.");
            mail(context).close();
            assertThatThrownBy(() -> context.publishEvent(new Placed(1))).hasMessage(refused + "is closed.");
        });
    }

    @Test
    void anAsynchronousMulticasterDoesNotHideARefusal() {
        SimpleApplicationEventMulticaster multicaster = new SimpleApplicationEventMulticaster();
        mailWith()
                .withBean(Conditional.class)
                .withBean("applicationEventMulticaster", ApplicationEventMulticaster.class, () -> multicaster)
                .run(context -> {
                    multicaster.setTaskExecutor(task -> new Thread(task).start());
                    mail(context).close();
                    assertThatThrownBy(() -> context.publishEvent(new Placed(1)))
                            .isInstanceOf(TaskRejectedException.class);
                });
    }

    static class Early extends Conditional implements SmartInitializingSingleton {
        private final ApplicationContext context;

        Early(ApplicationContext context) {
            this.context = context;
        }

        @Override
        public void afterSingletonsInstantiated() {
            context.publishEvent(new Placed(1));
        }
    }

    @Test
    void anEventFromBeforeTheListenersStartWaitsInTheQueue() {
        mailWith()
                .withBean(Early.class)
                .run(context -> assertThat(handled(context)).containsExactly(new Placed(1), true));
    }

    static class Closing extends Recorder {
        @EventListener
        @QueueListener("mail")
        void on(ContextClosedEvent event) {
            seen().add(event);
        }
    }

    @Test
    void theEventOfTheCloseIsHandledInTheDrain() {
        Closing bean = new Closing();
        mailWith()
                .withBean(Closing.class, () -> bean)
                .run(context -> assertThat(handled(context)).isEmpty());
        assertThat(bean.seen()).singleElement().isInstanceOf(ContextClosedEvent.class);
    }

    static class Misspelled {
        @EventListener
        @QueueListener("mial")
        void on(Placed placed) {}
    }

    static class StillAsync {
        @Async
        @EventListener
        @QueueListener("mail")
        void on(Placed placed) {}
    }

    static class Replying {
        @EventListener
        @QueueListener("mail")
        CompletableFuture<Cancelled> on(Placed placed) {
            return CompletableFuture.completedFuture(new Cancelled(placed.id()));
        }
    }

    static class OtherClass {
        @EventListener(Cancelled.class)
        @QueueListener("mail")
        void on(Placed placed) {}
    }

    static class Leftovers {
        @EventListener
        @QueueListener("mail")
        void on(LeftoverEvent event) {}
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                arguments(Misspelled.class, "no queue named 'mial'"),
                arguments(StillAsync.class, "Remove @Async"),
                arguments(Replying.class, "does not publish a result"),
                arguments(OtherClass.class, "listens for events of " + Cancelled.class.getName() + ", but takes"),
                arguments(Lists.class, "For batches, name the events' class"),
                arguments(Leftovers.class, "when all queues have closed"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aMistakeStopsTheStartWithTheMethodsName(Class<?> bean, String advice) {
        assertStartFails(mailWith().withBean(bean), bean.getName() + ".on", advice);
    }

    @Test
    void anEventThatTheQueueCannotHoldStopsTheStart() {
        assertStartFails(
                mailWith("type=" + Placed.class.getName()).withBean(Several.class),
                "holds " + Placed.class.getName(),
                "listens for events of " + Cancelled.class.getName());
    }
}
