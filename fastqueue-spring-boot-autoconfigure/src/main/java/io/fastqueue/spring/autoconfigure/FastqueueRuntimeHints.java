package io.fastqueue.spring.autoconfigure;

import static org.springframework.aot.hint.MemberCategory.INVOKE_DECLARED_CONSTRUCTORS;
import static org.springframework.aot.hint.MemberCategory.INVOKE_PUBLIC_METHODS;

import io.fastqueue.QueueStats;
import io.fastqueue.pipeline.PipelineStats;
import io.fastqueue.spring.internal.actuate.Change;
import io.fastqueue.spring.internal.codec.Codecs;
import io.fastqueue.spring.internal.codec.Json;
import io.fastqueue.spring.internal.monitor.Trouble;
import io.fastqueue.spring.internal.properties.FastqueueProperties;
import io.fastqueue.spring.internal.properties.PropertiesReport;
import io.fastqueue.worker.ListenerStats;
import java.util.List;
import java.util.Objects;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.context.event.AbstractApplicationEventMulticaster;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Tells a native image what fastqueue reaches by reflection in any application. {@link ElementHints} adds the rest. */
final class FastqueueRuntimeHints implements RuntimeHintsRegistrar {

    private static final String PAGE = "io/fastqueue/spring/internal/actuate/ui/";

    /** The classes that look up their own fields, for a {@code VarHandle} or a field updater. */
    private static final List<String> WITH_ATOMIC_FIELDS = List.of(
            "io.fastqueue.internal.CursorFields",
            "io.fastqueue.internal.Mutex",
            "io.fastqueue.internal.Segment",
            "io.fastqueue.worker.internal.call.CallWatch",
            "io.fastqueue.worker.internal.call.Invoker",
            "io.fastqueue.worker.internal.run.WorkerLease");

    /** The classes whose presence switches a feature on. */
    private static final List<String> OPTIONAL_LIBRARIES = List.of(
            Json.MAPPER,
            Codecs.TRACER,
            "io.micrometer.context.ContextSnapshotFactory",
            "kotlin.reflect.full.KClasses",
            "org.slf4j.MDC",
            "org.springframework.transaction.TransactionManager",
            "reactor.core.scheduler.Schedulers");

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        ReflectionHints reflection = hints.reflection();
        registerCore(reflection, loader);

        // The records that are bound, or shown by an endpoint, and all those nested in them.
        new BindingReflectionHintsRegistrar()
                .registerReflectionHints(
                        reflection,
                        FastqueueProperties.class,
                        PropertiesReport.class,
                        QueueStats.class,
                        Trouble.class,
                        ListenerStats.class,
                        PipelineStats.class,
                        Change.class);

        // Spring calls these for the queues that are defined at start-up, and not by generated code.
        registerMethods(reflection, DeclaredQueues.class, "create");
        reflection.registerType(DeclaredQueues.UntypedQueue.class, INVOKE_DECLARED_CONSTRUCTORS);

        registerMethods(reflection, Objects.class, "isNull");
        registerMethods(reflection, AbstractApplicationEventMulticaster.class, "getApplicationListeners");
        OPTIONAL_LIBRARIES.forEach(name -> reflection.registerTypeIfPresent(loader, name));

        Stream.of("*.html", "*.css", "*.js", "*.svg", "uplot/*")
                .forEach(files -> hints.resources().registerPattern(PAGE + files));
        Stream.of(FastqueueHealthAutoConfiguration.BOOT_4, FastqueueHealthAutoConfiguration.BOOT_3)
                .filter(indicator -> ClassUtils.isPresent(indicator, loader))
                .forEach(indicator -> registerHealth(hints, ClassUtils.resolveClassName(indicator, loader), loader));
    }

    private static void registerCore(ReflectionHints reflection, @Nullable ClassLoader loader) {
        for (String name : WITH_ATOMIC_FIELDS) {
            ReflectionUtils.doWithLocalFields(ClassUtils.resolveClassName(name, loader), reflection::registerField);
        }
        registerMethods(reflection, ClassUtils.resolveClassName("io.fastqueue.internal.OutOfLine$Call", loader), "run");
        registerMethods(reflection, IntUnaryOperator.class, "applyAsInt");
        registerMethods(reflection, Thread.class, "isVirtual");
    }

    private static void registerHealth(RuntimeHints hints, Class<?> indicator, @Nullable ClassLoader loader) {
        hints.proxies().registerJdkProxy(indicator);
        String health = indicator.getPackageName() + ".Health";
        Stream.of(indicator.getName(), health, health + "$Builder")
                .map(name -> ClassUtils.resolveClassName(name, loader))
                .forEach(type -> hints.reflection().registerType(type, INVOKE_PUBLIC_METHODS));
    }

    private static void registerMethods(ReflectionHints reflection, Class<?> type, String name) {
        Stream.of(type.getDeclaredMethods())
                .filter(method -> method.getName().equals(name))
                .forEach(method -> reflection.registerMethod(method, ExecutableMode.INVOKE));
    }
}
