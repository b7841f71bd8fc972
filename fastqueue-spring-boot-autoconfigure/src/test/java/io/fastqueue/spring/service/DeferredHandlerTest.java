package io.fastqueue.spring.service;

import static io.fastqueue.spring.service.ListenerFixture.awaitIdle;
import static io.fastqueue.spring.service.ListenerFixture.listener;
import static io.fastqueue.spring.service.ListenerFixture.mail;
import static io.fastqueue.spring.service.ListenerFixture.mailWith;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.Leftover;
import io.fastqueue.worker.RetryLaterException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ApplicationContext;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class DeferredHandlerTest {

    /** A listener whose calls the test finishes. */
    static class Deferring {
        final BlockingQueue<CompletableFuture<String>> calls = new LinkedBlockingQueue<>();

        CompletableFuture<String> call(CompletableFuture<String> result) {
            calls.add(result);
            return result;
        }
    }

    static class Staged extends Deferring {
        @QueueListener("mail")
        CompletionStage<String> send(String mail) {
            return call(new CompletableFuture<>());
        }
    }

    static class Single extends Deferring {
        @QueueListener("mail")
        Mono<String> send(String mail) {
            return Mono.fromFuture(() -> call(new CompletableFuture<>()));
        }
    }

    static class Many extends Deferring {
        @QueueListener("mail")
        Flux<String> send(String mail) {
            return Flux.just(mail).concatWith(Mono.fromFuture(() -> call(new CompletableFuture<>())));
        }
    }

    private static CompletableFuture<String> nextCall(ApplicationContext context) throws InterruptedException {
        CompletableFuture<String> call = context.getBean(Deferring.class).calls.poll(1, TimeUnit.MINUTES);
        assertThat((Object) call).isNotNull();
        return call;
    }

    private static List<Throwable> errors(ApplicationContext context) throws InterruptedException {
        awaitIdle(context);
        return listener(context).deadLetters().list().stream()
                .map(DeadLetter::error)
                .toList();
    }

    @ParameterizedTest
    @ValueSource(classes = {Staged.class, Single.class, Many.class})
    void theOutcomeOfACallIsThatOfItsResult(Class<?> bean) {
        mailWith(
                        "listener.retry.max-attempts=2",
                        "listener.retry.backoff=1ms",
                        "listener.retry.not-on=java.io.IOException")
                .withBean(bean)
                .run(context -> {
                    IOException failure = new IOException();
                    mail(context).tryPushBulk(List.of("a", "b"));

                    nextCall(context).completeExceptionally(new RetryLaterException(Duration.ofMillis(1)));
                    nextCall(context).completeExceptionally(new IllegalStateException());
                    CompletableFuture<String> last = nextCall(context);
                    assertThat(listener(context).stats().handled()).isZero();
                    last.complete("sent");
                    nextCall(context).completeExceptionally(failure);

                    assertThat(errors(context)).containsExactly(failure);
                    assertThat(listener(context).stats().handled()).isOne();
                });
    }

    @ParameterizedTest
    @ValueSource(classes = {Staged.class, Single.class, Many.class})
    void aTimeoutCancelsTheResult(Class<?> bean) {
        mailWith("listener.timeout=20ms").withBean(bean).run(context -> {
            mail(context).push("a");
            assertThat(errors(context)).singleElement().isInstanceOf(TimeoutException.class);
            assertThat(nextCall(context)).isCancelled();
        });
    }

    @ParameterizedTest
    @ValueSource(classes = {Staged.class, Single.class})
    void aStopCancelsTheResultAndHandsTheElementOver(Class<?> bean) {
        mailWith().withBean(bean).run(context -> {
            mail(context).push("a");
            CompletableFuture<String> call = nextCall(context);
            assertThat(listener(context).stop(Duration.ofMillis(100)))
                    .extracting(Leftover::kind)
                    .containsExactly(Leftover.Kind.INTERRUPTED);
            await().atMost(Duration.ofMinutes(1)).until(call::isCancelled);
        });
    }

    static class SlowToCancel extends Deferring {
        final Semaphore cancellations = new Semaphore(0);

        @QueueListener("mail")
        CompletionStage<String> send(String mail) {
            return call(new CompletableFuture<>() {
                @Override
                public boolean cancel(boolean interrupt) {
                    cancellations.release();
                    return false;
                }
            });
        }
    }

    @Test
    void aFutureThatOutlastsItsCancellationKeepsItsWorker() {
        mailWith("listener.timeout=20ms").withBean(SlowToCancel.class).run(context -> {
            mail(context).push("a");
            CompletableFuture<String> call = nextCall(context);
            assertThat(context.getBean(SlowToCancel.class).cancellations.tryAcquire(1, TimeUnit.MINUTES))
                    .isTrue();

            assertThat(listener(context).awaitIdle(Duration.ofMillis(100))).isFalse();
            call.complete("sent");
            assertThat(errors(context)).singleElement().isInstanceOf(TimeoutException.class);
        });
    }

    static class Chained {
        @QueueListener("mail")
        CompletionStage<String> send(String mail) {
            return mail.isEmpty()
                    ? null
                    : CompletableFuture.<String>failedStage(new IOException(mail))
                            .thenApply(String::trim);
        }
    }

    @Test
    void theFailureOfAChainIsItsCauseAndNullIsDone() {
        mailWith().withBean(Chained.class).run(context -> {
            mail(context).tryPushBulk(List.of("", "a"));
            assertThat(errors(context)).singleElement().isExactlyInstanceOf(IOException.class);
        });
    }
}
