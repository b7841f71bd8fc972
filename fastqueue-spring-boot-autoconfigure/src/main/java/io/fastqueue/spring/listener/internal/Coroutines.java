package io.fastqueue.spring.listener.internal;

import io.fastqueue.worker.Handler;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import kotlin.Unit;
import kotlin.coroutines.EmptyCoroutineContext;
import kotlinx.coroutines.BuildersKt;
import kotlinx.coroutines.Job;
import kotlinx.coroutines.JobKt;
import kotlinx.coroutines.flow.Flow;
import org.jspecify.annotations.Nullable;

/**
 * Runs a Kotlin {@code suspend fun} in {@code runBlocking}, so that it resumes on its worker, which has the push's context
 * and the attempt's number. Spring's {@code CoroutinesUtils} would resume it on any thread, and its {@code Mono} does not
 * tell when a cancelled coroutine has ended.
 */
final class Coroutines {

    private Coroutines() {}

    /** Returns whether a value of this type stands for work that is still to be done. */
    static boolean isUnfinished(Class<?> type) {
        return Job.class.isAssignableFrom(type) || Flow.class.isAssignableFrom(type);
    }

    /** Returns the handler for a function that takes an input and a continuation. */
    static Handler<Object> handler(BiFunction<Object, Object, @Nullable Object> function) {
        return input -> {
            AtomicReference<@Nullable Job> started = new AtomicReference<>();
            try {
                BuildersKt.runBlocking(EmptyCoroutineContext.INSTANCE, (scope, continuation) -> {
                    started.set(JobKt.getJob(scope.getCoroutineContext()));
                    return function.apply(input, continuation);
                });
            } catch (InterruptedException e) {
                awaitEnd(started.get());
                throw e;
            }
        };
    }

    /** An interrupt has cancelled the coroutine, but it keeps its worker and its key until it has cleaned up. */
    private static void awaitEnd(@Nullable Job job) {
        if (job != null) {
            Semaphore ended = new Semaphore(0);
            job.invokeOnCompletion(cause -> {
                ended.release();
                return Unit.INSTANCE;
            });
            ended.acquireUninterruptibly();
        }
    }
}
