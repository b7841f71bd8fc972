package io.fastqueue.spring.listener.internal;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;

/** Finds what a queue's listener method takes. It creates no bean, since the listener's may be waiting for the queue. */
public final class ListenerParameters {

    private ListenerParameters() {}

    /** Returns the type of the elements that the method takes, if it has one, and if that is the declared class. */
    public static @Nullable ResolvableType elementType(
            String queue, @Nullable ResolvableType declared, ConfigurableListableBeanFactory beans) {
        List<String> names = Stream.concat(Stream.of(queue), Stream.of(beans.getAliases(queue)))
                .toList();
        return Stream.of(beans.getBeanNamesForType(Object.class, true, false))
                .map(bean -> beans.containsSingleton(bean)
                        ? ListenerScanner.typeOf(bean, beans)
                        : beans.getType(bean, false))
                .flatMap(owner -> ListenerScanner.annotated(owner).entrySet().stream()
                        .filter(found -> found.getKey().getParameterCount() > 0
                                && names.contains(beans.resolveEmbeddedValue(
                                        found.getValue().value())))
                        .map(found -> ResolvableType.forMethodParameter(found.getKey(), 0, owner)))
                .flatMap(parameter -> ListenerMethod.mayBeBatch(parameter)
                        ? Stream.of(parameter.as(Iterable.class).getGeneric(), parameter)
                        : Stream.of(parameter))
                .limit(declared == null ? 1 : Long.MAX_VALUE)
                .filter(type ->
                        declared == null ? type.toClass() != Object.class : type.toClass() == declared.toClass())
                .findFirst()
                .orElse(null);
    }
}
