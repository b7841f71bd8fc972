package io.fastqueue.spring.listener.internal;

import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.AbstractApplicationEventMulticaster;
import org.springframework.context.event.ApplicationEventMulticaster;
import org.springframework.context.event.SimpleApplicationEventMulticaster;
import org.springframework.context.support.AbstractApplicationContext;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;

/** Finds the listeners that {@code publishEvent} would call, so that they can be called separately. */
final class EventListeners {

    /** The method is protected, but only the multicaster knows every listener, however it was registered. */
    private static final @Nullable Method LOOKUP = ReflectionUtils.findMethod(
            AbstractApplicationEventMulticaster.class,
            "getApplicationListeners",
            ApplicationEvent.class,
            ResolvableType.class);

    private EventListeners() {}

    /** Returns a context's own listeners of an event, in order. A multicaster of an unknown kind counts as one listener. */
    @SuppressWarnings("unchecked")
    static Collection<ApplicationListener<?>> of(ApplicationContext context, ApplicationEvent event) {
        ApplicationEventMulticaster multicaster = context.getAutowireCapableBeanFactory()
                .getBean(
                        AbstractApplicationContext.APPLICATION_EVENT_MULTICASTER_BEAN_NAME,
                        ApplicationEventMulticaster.class);
        if (LOOKUP == null || !(multicaster instanceof AbstractApplicationEventMulticaster)) {
            ApplicationListener<ApplicationEvent> all = multicaster::multicastEvent;
            return List.of(all);
        }
        ReflectionUtils.makeAccessible(LOOKUP);
        return (Collection<ApplicationListener<?>>) Objects.requireNonNull(
                ReflectionUtils.invokeMethod(LOOKUP, multicaster, event, ResolvableType.forInstance(event)));
    }

    /** Calls a listener as Spring does, which passes over a lambda that turns out to take another type. */
    static void call(ApplicationListener<?> listener, ApplicationEvent event) {
        SimpleApplicationEventMulticaster single = new SimpleApplicationEventMulticaster();
        single.addApplicationListener(listener);
        single.multicastEvent(event);
    }
}
