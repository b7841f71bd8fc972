package io.fastqueue.worker.internal.deadletter;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.Buffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the heap that a dead letter keeps alive, by walking its element and exception. It reads the fields of the
 * application's classes, and asks the JDK's through their methods. An object that the previous dead letter also reached is
 * taken to be shared, such as a batch's exception or a cache, and is not counted again.
 */
public final class RetainedSize {

    /** Bounds the time of a walk. A large collection or array is judged by its first entries. */
    private static final int MAX_OBJECTS = 1000;

    private static final int MAX_ENTRIES = 32;
    private static final int OBJECT_BYTES = 32;
    private static final int FIELD_BYTES = 8;

    /** A {@link StackTraceElement}, and the JVM's own record of the frame. */
    private static final int FRAME_BYTES = 80;

    /** An object that is yet to be counted. Its weight is how many entries of a sampled collection it stands for. */
    private record Sample(Object object, double weight) {}

    private final Map<Class<?>, List<Field>> fields = new HashMap<>();
    private final ArrayDeque<Sample> pending = new ArrayDeque<>();
    private Set<Object> previous = Set.of();

    /**
     * Returns the estimate. It may include much that the application holds anyway, so it is capped at a quarter of what all
     * dead letters may take, and no single one fills the store.
     *
     * @param element null if it is stored elsewhere
     * @param storedBytes the length of such an element, which a listing brings into the heap
     */
    public synchronized long of(@Nullable Object element, Throwable error, int storedBytes) {
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        double bytes = storedBytes;
        pending.clear();
        follow(element, 1);
        follow(error, 1);
        while (!pending.isEmpty() && seen.size() < MAX_OBJECTS) {
            Sample next = pending.remove();
            if (seen.add(next.object) && (previous.isEmpty() || !previous.contains(next.object))) {
                try {
                    bytes += next.weight * (double) (OBJECT_BYTES + visit(next.object, next.weight));
                } catch (IllegalAccessException | RuntimeException | LinkageError | StackOverflowError e) {
                    bytes += OBJECT_BYTES; // such as a collection that another thread is changing
                }
            }
        }
        pending.clear();
        previous = seen;
        return Math.min((long) bytes, DeadLetterBounds.MAX_HEAP_BYTES / 4);
    }

    /** Lets go of the previous dead letter, and of its classes. */
    synchronized void forget() {
        previous = Set.of();
        fields.clear();
    }

    /** Returns the bytes of an object's own content, and queues what it refers to. */
    private long visit(Object object, double weight) throws IllegalAccessException {
        if (object instanceof CharSequence text) {
            return 2L * text.length();
        }
        if (object instanceof Buffer buffer) {
            return buffer.capacity();
        }
        if (object instanceof Object[] array) {
            return followSome(Arrays.asList(array), weight, FIELD_BYTES);
        }
        if (object.getClass().isArray()) {
            return (long) Array.getLength(object) * (object instanceof byte[] ? 1 : FIELD_BYTES);
        }
        // Other collections than the JDK's may load their content when they are asked for it.
        boolean ofTheJdk = object.getClass().getClassLoader() == null;
        if (ofTheJdk && object instanceof Collection<?> collection) {
            return followSome(collection, weight, FIELD_BYTES);
        }
        if (ofTheJdk && object instanceof Map<?, ?> map) {
            return followSome(map.keySet(), weight, OBJECT_BYTES) + followSome(map.values(), weight, FIELD_BYTES);
        }
        if (object instanceof Optional<?> optional) {
            follow(optional.orElse(null), weight);
        }
        List<Field> references = fields.computeIfAbsent(object.getClass(), RetainedSize::readableFields);
        for (Field field : references) {
            follow(field.get(object), weight);
        }
        long bytes = (long) FIELD_BYTES * references.size();
        if (object instanceof Throwable error) {
            follow(error.getMessage(), weight);
            follow(error.getCause(), weight);
            follow(error.getSuppressed(), weight);
            bytes += (long) FRAME_BYTES * error.getStackTrace().length;
        }
        return bytes;
    }

    private long followSome(Collection<?> entries, double weight, int bytesEach) {
        int size = entries.size();
        double each = weight * Math.max(1, (double) size / MAX_ENTRIES);
        entries.stream().limit(MAX_ENTRIES).forEach(entry -> follow(entry, each));
        return (long) bytesEach * size;
    }

    private void follow(@Nullable Object object, double weight) {
        if (object != null && !(object instanceof Enum<?> || object instanceof Class<?> || object instanceof Thread)) {
            pending.add(new Sample(object, weight));
        }
    }

    private static List<Field> readableFields(Class<?> type) {
        return Stream.<Class<?>>iterate(
                        type, each -> each != null && each.getClassLoader() != null, Class::getSuperclass)
                .flatMap(each -> Arrays.stream(each.getDeclaredFields()))
                .filter(field -> !Modifier.isStatic(field.getModifiers())
                        && !field.getType().isPrimitive()
                        && field.trySetAccessible())
                .toList();
    }
}
