package io.fastqueue.spring.internal.codec;

import io.fastqueue.Codec;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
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
 * <p>It may have a <em>fallback</em>, whose mapper has every module on the class path. That writes only what the first mapper
 * cannot store, and reads only what the first cannot read in full. Release 0.2.0 wrote all with such a mapper on Boot 4.
 *
 * <p>Jackson's errors quote values and map keys, so they are described and never passed on, not even as a cause.
 */
final class JsonCodec implements Codec<Object> {

    /** An element, and how many values of its JSON no property has taken. */
    private record Reading(Object element, long skipped) {}

    private static final String REMEDY =
            ". If the type needs the application's Jackson modules, set the queue's 'mapper' to a mapper bean";

    private final String queue;
    private final ResolvableType type;
    private final Class<?> rawType;
    private final Json json;
    private final Function<Object, byte[]> writer;
    private final Function<byte[], @Nullable Object> reader;
    private final @Nullable JsonCodec fallback;
    private final boolean checksOnce;
    private volatile boolean readsBack = true;

    /** Unless the mapper {@code isStandard}, every element is read back, since its serializers may change just some values. */
    JsonCodec(String queue, ResolvableType type, Json json, boolean isStandard, @Nullable JsonCodec fallback) {
        this.queue = queue;
        this.type = type;
        this.rawType = type.toClass();
        this.json = json;
        this.writer = json.writerFor(type);
        this.reader = json.readerFor(type);
        this.fallback = fallback;
        this.checksOnce = isStandard && VerifiedTypes.include(type);
    }

    @Override
    public byte[] encode(Object element) {
        if (!rawType.isInstance(element)) {
            throw refusal(element, "it holds " + type);
        }
        try {
            byte[] bytes = write(element);
            if (readsBack) {
                readBack(element, bytes);
                if (checksOnce) {
                    readsBack = false;
                }
            }
            return bytes;
        } catch (IllegalArgumentException refusal) {
            if (fallback == null) {
                throw refusal;
            }
            try {
                return readBack(element, fallback.write(element));
            } catch (IllegalArgumentException refusedAgain) {
                throw refusal;
            }
        }
    }

    private byte[] write(Object element) {
        try {
            return writer.apply(element);
        } catch (RuntimeException | StackOverflowError e) {
            throw refusal(element, "writing it as JSON fails" + describe(e) + REMEDY);
        }
    }

    /** Returns the bytes, if they are read as a copy of the element. */
    private byte[] readBack(Object element, byte[] bytes) {
        String difference;
        try {
            difference = CopyComparison.difference(element, decode(bytes));
        } catch (StackOverflowError e) {
            throw refusal(element, "it is nested too deeply");
        } catch (IllegalArgumentException unreadable) {
            throw refusal(element, "it cannot be read back. " + unreadable.getMessage() + REMEDY);
        }
        if (difference != null) {
            throw refusal(element, "its copy would differ, since " + difference);
        }
        return bytes;
    }

    private IllegalArgumentException refusal(Object element, String why) {
        Class<?> pushed = element.getClass();
        return new IllegalArgumentException("Queue '" + queue + "' cannot store this " + pushed.getTypeName() + ": "
                + Objects.requireNonNullElse(GeneratedTypes.problemOf(pushed), why));
    }

    @Override
    public Object decode(byte[] bytes) {
        Reading reading;
        try {
            reading = read(bytes);
        } catch (IllegalArgumentException unreadable) {
            // The fallback must take all of it, or it might pass by skipping the very value that is at fault.
            Reading other = readByFallback(bytes);
            if (other == null || other.skipped > 0) {
                throw unreadable;
            }
            return other.element;
        }
        // Without a fallback to choose, JSON of which some value fits needs no closer look.
        if (reading.skipped == 0
                || (fallback == null && reading.skipped < json.countValues(bytes))
                || isWrittenAs(reading.element, bytes)) {
            return reading.element;
        }
        Reading other = readByFallback(bytes);
        Reading best = other != null && other.skipped < reading.skipped ? other : reading;
        if (best.skipped == json.countValues(bytes)) {
            throw new IllegalArgumentException("No field of the JSON fits " + type);
        }
        return best.element;
    }

    private @Nullable Reading readByFallback(byte[] bytes) {
        if (fallback == null) {
            return null;
        }
        try {
            Reading reading = fallback.read(bytes);
            return fallback.isWrittenAs(reading.element, bytes) ? new Reading(reading.element, 0) : reading;
        } catch (IllegalArgumentException unreadable) {
            return null;
        }
    }

    private Reading read(byte[] bytes) {
        long[] counter = Json.SKIPPED.get();
        long before = counter[0];
        Object element;
        try {
            element = reader.apply(bytes);
        } catch (RuntimeException | StackOverflowError e) {
            throw new IllegalArgumentException("Reading the JSON as " + type + " fails" + describe(e));
        }
        if (element == null) {
            throw new IllegalArgumentException("The JSON is null");
        }
        return new Reading(element, counter[0] - before);
    }

    /** If an element is written as it was read, what the reader has skipped are only the results of getters without a field. */
    private boolean isWrittenAs(Object element, byte[] bytes) {
        try {
            return Arrays.equals(writer.apply(element), bytes);
        } catch (RuntimeException | StackOverflowError e) {
            return false;
        }
    }

    private String describe(Throwable error) {
        List<Json.PathSegment> path = json.pathOf(error);
        String place = path.stream()
                .flatMap(JsonCodec::fieldOf)
                .reduce((outer, inner) -> inner)
                .map(field -> " at " + field)
                .orElse("");
        String cause = path.stream()
                .flatMap(step -> Stream.ofNullable(step.owner()))
                .flatMap(owner -> Stream.ofNullable(GeneratedTypes.problemOf(owner.getClass())))
                .findFirst()
                .or(() -> Optional.ofNullable(json.definitionProblem(error)))
                .orElse(NestedExceptionUtils.getMostSpecificCause(error)
                        .getClass()
                        .getName());
        return place + " (" + cause + ")";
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
