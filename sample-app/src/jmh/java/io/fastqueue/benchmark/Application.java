package io.fastqueue.benchmark;

import io.fastqueue.IQueue;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;

/** A running Spring Boot application with the starter's defaults, meters included, and one declared queue. */
final class Application {

    static final String QUEUE = "messages";
    static final String KEYS = "fastqueue.queues." + QUEUE + ".";

    /** A peer that is on the class path, and would otherwise change every application. */
    private static final String MODULITH = Stream.of(
                    "config.EventPublicationAutoConfiguration",
                    "config.EventExternalizationAutoConfiguration",
                    "jdbc.JdbcEventPublicationAutoConfiguration")
            .map("org.springframework.modulith.events."::concat)
            .collect(Collectors.joining(","));

    private final ConfigurableApplicationContext context;

    Application(Load load, boolean propagateContext, Object... beans) {
        this(
                List.of(
                        KEYS + "capacity=" + load.capacity(),
                        KEYS + "propagate-context=" + propagateContext,
                        KEYS + "listener.concurrency=" + load.consumers()),
                beans);
    }

    Application(List<String> properties, Object... beans) {
        context = new SpringApplicationBuilder(Defaults.class)
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .logStartupInfo(false)
                .properties("spring.config.name=benchmark", "spring.autoconfigure.exclude=" + MODULITH)
                .properties(properties.toArray(String[]::new))
                .initializers((GenericApplicationContext starting) -> {
                    for (Object bean : beans) {
                        register(starting, bean.getClass(), bean);
                    }
                })
                .run();
        requireMeter("fastqueue.pushed");
    }

    private static <T> void register(GenericApplicationContext context, Class<T> type, Object bean) {
        context.registerBean(type, () -> type.cast(bean));
    }

    @SuppressWarnings("unchecked")
    IQueue<Message> queue() {
        return context.getBean(QUEUE, IQueue.class);
    }

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    <T> T bean(String name, Class<T> type) {
        return context.getBean(name, type);
    }

    ApplicationEventPublisher publisher() {
        return context;
    }

    /** Throws unless there is such a meter. */
    void requireMeter(String name) {
        context.getBean(MeterRegistry.class).get(name).meter();
    }

    void close() {
        context.close();
    }

    @EnableAutoConfiguration
    static final class Defaults {}
}
