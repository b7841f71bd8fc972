package io.fastqueue.spring.listener.internal;

import io.fastqueue.spring.internal.Handles;
import io.fastqueue.worker.Handler;
import java.lang.invoke.MethodHandle;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;

/**
 * Makes a handler that returns only when a listener method's work is done. The worker waits for a method that finishes
 * later, so order, concurrency, retries, time-outs and stopping work as for any call.
 */
final class Completions {

    private Completions() {}

    /** Returns the handler that calls {@code call}, or fails the start-up if the method's result cannot be waited for. */
    static Handler<Object> handler(ListenerMethod listener, MethodHandle call) {
        Class<?> returned = listener.returnType().toClass();
        if (listener.isSuspending()) {
            checkSuspending(listener, returned);
            return Coroutines.handler(Handles.biFunction(call));
        }
        if (returned == void.class) {
            return Handles.handler(call);
        }
        if (CompletionStage.class.isAssignableFrom(returned)) {
            return awaiting(call, stage -> ((CompletionStage<?>) stage).toCompletableFuture());
        }
        ReactiveAdapter adapter = adapterOf(returned);
        if (adapter == null) {
            throw listener.invalid(
                    "The method returns a " + returned.getTypeName() + ", which nothing would read or wait for.",
                    "Let it return void, a CompletionStage or a Mono. Other reactive types need io.projectreactor:reactor-core.");
        }
        listener.require("A reactive result", "reactor.core.publisher.Mono", "io.projectreactor:reactor-core");
        return awaiting(call, result -> Publishers.subscribe(adapter, result));
    }

    private static void checkSuspending(ListenerMethod listener, Class<?> returned) {
        listener.require("A suspend fun", "kotlinx.coroutines.Job", "org.jetbrains.kotlinx:kotlinx-coroutines-core");
        if (AopUtils.isAopProxy(listener.bean())) {
            String feature = "Spring's proxy of a suspend fun";
            listener.require(
                    feature, "kotlinx.coroutines.reactor.MonoKt", "org.jetbrains.kotlinx:kotlinx-coroutines-reactor");
            listener.require(feature, "kotlin.reflect.full.KClasses", "org.jetbrains.kotlin:kotlin-reflect");
        }
        if (Future.class.isAssignableFrom(returned)
                || CompletionStage.class.isAssignableFrom(returned)
                || Coroutines.isUnfinished(returned)
                || adapterOf(returned) != null) {
            throw listener.invalid(
                    "The suspend fun returns a " + returned.getTypeName() + ", which nothing would wait for.",
                    "Await or collect it in the function.");
        }
    }

    private static @Nullable ReactiveAdapter adapterOf(Class<?> type) {
        return ReactiveAdapterRegistry.getSharedInstance().getAdapter(type);
    }

    private static Handler<Object> awaiting(MethodHandle call, Function<Object, CompletableFuture<?>> toFuture) {
        Function<Object, @Nullable Object> method = Handles.function(call);
        return input -> {
            Object result = method.apply(input);
            if (result != null) {
                await(toFuture.apply(result));
            }
        };
    }

    private static void await(CompletableFuture<?> future) throws InterruptedException {
        try {
            future.get();
        } catch (ExecutionException e) {
            throw Handles.<RuntimeException>rethrow(Objects.requireNonNullElse(e.getCause(), e));
        } catch (InterruptedException e) {
            future.cancel(true);
            // A future that ends only once its work has stopped keeps the worker, and so its key, until then.
            future.handle((result, error) -> null).join();
            throw e;
        }
    }
}
