package io.fastqueue.spring.internal.codec;

import io.fastqueue.Codec;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.ResolvableType;
import org.springframework.util.ReflectionUtils;

/**
 * Stores elements as JSON, and refuses one whose copy would differ. It finds that out by reading the JSON back and comparing
 * the copy with the element. If the type is one of the {@link VerifiedTypes}, it stops doing so once one element has passed.
 *
 * <p>Jackson's errors quote values and map keys, so they are described and never passed on, not even as a cause.
 */
final class JsonCodec implements Codec<Object> {

    private final String queue;
    private final ResolvableType type;
    private final Class<?> rawType;
    private final Json json;
    private final Function<Object, byte[]> writer;
    private final Function<byte[], @Nullable Object> reader;
    private final boolean checksOnce;
    private volatile boolean readsBack = true;

    /** With {@code isCustomMapper} every element is read back, since its serializers may change just some values. */
    JsonCodec(String queue, ResolvableType type, Json json, boolean isCustomMapper) {
        this.queue = queue;
        this.type = type;
        this.rawType = type.toClass();
        this.json = json;
        this.writer = json.writerFor(type);
        this.reader = json.readerFor(type);
        this.checksOnce = !isCustomMapper && VerifiedTypes.include(type);
    }

    @Override
    public byte[] encode(Object element) {
        if (!rawType.isInstance(element)) {
            throw refusal(element, "it holds " + type);
        }
        byte[] bytes;
        try {
            bytes = writer.apply(element);
        } catch (RuntimeException | StackOverflowError e) {
            throw refusal(element, "writing it as JSON fails" + describe(e));
        }
        if (readsBack) {
            readBack(element, bytes);
            if (checksOnce) {
                readsBack = false;
            }
        }
        return bytes;
    }

    private void readBack(Object element, byte[] bytes) {
        String difference;
        try {
            difference = CopyComparison.difference(element, reader.apply(bytes));
        } catch (RuntimeException | StackOverflowError e) {
            throw refusal(element, "reading its JSON back fails" + describe(e));
        }
        if (difference != null) {
            throw refusal(element, "its copy would differ, since " + difference);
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
            element = reader.apply(bytes);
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

    /** Names only real fields. Any other name in the path may be data, such as a map's key, which must not be printed. */
    private static Stream<String> fieldOf(Json.PathSegment step) {
        Object owner = step.owner();
        String property = step.property();
        if (owner == null || property == null || owner instanceof Map) {
            return Stream.empty();
        }
        Class<?> ownerClass = owner instanceof Class<?> named ? named : owner.getClass();
        return Stream.ofNullable(ReflectionUtils.findField(ownerClass, property))
                .map(StoredFields::nameOf);
    }
}
