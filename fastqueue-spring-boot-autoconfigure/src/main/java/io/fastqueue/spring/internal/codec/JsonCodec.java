package io.fastqueue.spring.internal.codec;

import io.fastqueue.Codec;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;

/**
 * Stores elements as JSON, and refuses one whose copy would differ. It finds that out by reading the element back and
 * comparing the two, unless {@link Precedents} shows that elements like it have passed that test.
 *
 * <p>Jackson's errors quote values and map keys, so they are described and never passed on, not even as a cause.
 */
final class JsonCodec implements Codec<Object> {

    private final String queue;
    private final ResolvableType type;
    private final Class<?> rawType;
    private final Json json;
    private final Codec<Object> jackson;
    private final @Nullable Precedents precedents;

    /** With {@code isCustomMapper} every element is read back, since its serializers may change just some values. */
    JsonCodec(String queue, ResolvableType type, Json json, boolean isCustomMapper) {
        this.queue = queue;
        this.type = type;
        this.rawType = type.toClass();
        this.json = json;
        this.jackson = json.bind(type);
        this.precedents = isCustomMapper ? null : new Precedents();
    }

    @Override
    public byte[] encode(Object element) {
        if (!rawType.isInstance(element)) {
            throw refusal(element, "it holds " + type);
        }
        byte[] bytes;
        try {
            bytes = jackson.encode(element);
        } catch (RuntimeException | StackOverflowError e) {
            throw refusal(element, "writing it as JSON fails" + describe(e));
        }
        if (precedents == null || !precedents.cover(element)) {
            readBack(element, bytes);
        }
        return bytes;
    }

    private void readBack(Object element, byte[] bytes) {
        String difference;
        try {
            difference = Comparison.difference(element, jackson.decode(bytes));
        } catch (RuntimeException | StackOverflowError e) {
            throw refusal(element, "reading its JSON back fails" + describe(e));
        }
        if (difference != null) {
            throw refusal(element, "its copy would differ, since " + difference);
        }
        if (precedents != null) {
            precedents.add(element);
        }
    }

    private IllegalArgumentException refusal(Object element, String why) {
        return new IllegalArgumentException(
                "Queue '" + queue + "' cannot store this " + element.getClass().getTypeName() + ": " + why);
    }

    @Override
    public Object decode(byte[] bytes) {
        Object element;
        try {
            element = jackson.decode(bytes);
        } catch (RuntimeException | StackOverflowError e) {
            throw new IllegalArgumentException("Reading the JSON as " + type + " fails" + describe(e));
        }
        if (element == null) {
            throw new IllegalArgumentException("The JSON is null");
        }
        return element;
    }

    private String describe(Throwable error) {
        String place = json.pathOf(error).stream()
                .flatMap(JsonCodec::fieldOf)
                .reduce((outer, inner) -> inner)
                .map(field -> " at " + field)
                .orElse("");
        String cause =
                NestedExceptionUtils.getMostSpecificCause(error).getClass().getName();
        return place + " (" + Objects.requireNonNullElse(json.definitionProblem(error), cause) + ")";
    }

    /** A name that no field has may be a part of the element, such as a map key. */
    private static Stream<String> fieldOf(Json.Step step) {
        Object owner = step.owner();
        String property = step.property();
        if (owner == null || property == null || owner instanceof Map) {
            return Stream.empty();
        }
        Class<?> ownerClass = owner instanceof Class<?> named ? named : owner.getClass();
        return Stream.ofNullable(ReflectionUtils.findField(ownerClass, property))
                .map(Fields::nameOf);
    }
}
