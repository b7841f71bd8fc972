package io.fastqueue.spring.internal.codec;

import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Compares an element with its copy, field by field. A class's own {@code equals} is asked only if its fields cannot be
 * read: many classes have none, and an entity's looks at the id alone. A list, set or map may come back as another
 * implementation. The result names fields and classes, and never a value.
 */
final class CopyComparison {

    /** The pairs that are being compared, so that a cycle ends. */
    private final IdentityHashMap<Object, Object> inProgress = new IdentityHashMap<>();

    private CopyComparison() {}

    /** Returns the first difference as a clause, or null if there is none. */
    static @Nullable String difference(Object element, @Nullable Object copy) {
        return new CopyComparison().compare(element, copy, null);
    }

    @SuppressWarnings("ReferenceEquality")
    private @Nullable String compare(@Nullable Object value, @Nullable Object copy, @Nullable Field place) {
        if (value == copy) {
            return null;
        }
        if (value == null || copy == null) {
            return changed(place);
        }
        if (familyOf(value) != familyOf(copy)) {
            String known = GeneratedTypes.problemOf(value.getClass());
            return known != null
                    ? known
                    : nameOf(place) + " has a " + value.getClass().getTypeName() + " that is read as a "
                            + copy.getClass().getTypeName()
                            + ". Declare the exact type with its type arguments, or name the"
                            + " subclasses with @JsonTypeInfo";
        }
        if (inProgress.put(value, copy) == copy) {
            return null;
        }
        try {
            return compareContents(value, copy, place);
        } finally {
            inProgress.remove(value);
        }
    }

    /** Returns the class that a copy must have, or for a collection only the interface. */
    private static Class<?> familyOf(Object value) {
        for (Class<?> family : List.of(List.class, Set.class, Map.class, Map.Entry.class)) {
            if (family.isInstance(value)) {
                return family;
            }
        }
        // Any other collection, such as a queue or a map's values, is its items in their order.
        return value instanceof Collection ? List.class : value.getClass();
    }

    private @Nullable String compareContents(Object value, Object copy, @Nullable Field place) {
        if ((copy instanceof SortedSet || copy instanceof SortedMap)
                && !Objects.equals(comparatorOf(value), comparatorOf(copy))) {
            return nameOf(place) + " loses its comparator";
        }
        Collection<?> items = itemsOf(value);
        if (items != null) {
            Collection<?> copies = Objects.requireNonNull(itemsOf(copy));
            String difference = items.size() != copies.size()
                    ? changed(place)
                    : value instanceof Set || value instanceof Map
                            ? compareInAnyOrder(items, copies, place)
                            : compareInOrder(items, copies, place);
            return difference != null ? difference : compareFields(ownFieldsOf(value), value, copy);
        }
        StoredFields fields = StoredFields.of(value.getClass());
        if (fields.isReadable() && !(value instanceof Enum)) {
            return compareFields(fields.stored(), value, copy);
        }
        return Objects.deepEquals(value, copy)
                        || (hasNoEquals(value) && value.toString().equals(copy.toString()))
                ? null
                : changed(place);
    }

    /** Returns whether a value has only {@code Object}'s equals, as an {@code AtomicLong} or a {@code StringBuilder} does. */
    private static boolean hasNoEquals(Object value) {
        return Objects.requireNonNull(ReflectionUtils.findMethod(value.getClass(), "equals", Object.class))
                        .getDeclaringClass()
                == Object.class;
    }

    /** Returns the comparator of a sorted collection that has one. */
    private static @Nullable Comparator<?> comparatorOf(Object value) {
        return value instanceof SortedSet<?> set
                ? set.comparator()
                : value instanceof SortedMap<?, ?> map ? map.comparator() : null;
    }

    /** Returns what a container holds, or null for anything else. */
    private static @Nullable Collection<?> itemsOf(Object value) {
        if (value instanceof Collection<?> collection) {
            return collection;
        } else if (value instanceof Map<?, ?> map) {
            return map.entrySet();
        } else if (value instanceof Map.Entry<?, ?> entry) {
            return Arrays.asList(entry.getKey(), entry.getValue());
        } else if (value instanceof Object[] array) {
            return Arrays.asList(array);
        } else if (value instanceof Optional<?> optional) {
            return optional.isPresent() ? List.of(optional.get()) : List.of();
        } else if (value instanceof AtomicReference<?> reference) {
            return Collections.singletonList(reference.get());
        }
        return null;
    }

    /** Returns the fields that an application's subclass of a JDK collection adds, which JSON has no place for. */
    private static List<Field> ownFieldsOf(Object container) {
        StoredFields fields = StoredFields.of(container.getClass());
        boolean extendsJdkClass = fields.stored().stream()
                .map(Field::getDeclaringClass)
                .anyMatch(type -> type.getName().startsWith("java."));
        return extendsJdkClass
                ? fields.stored().stream().filter(Field::trySetAccessible).toList()
                : List.of();
    }

    private @Nullable String compareInOrder(Collection<?> items, Collection<?> copies, @Nullable Field place) {
        Iterator<?> copy = copies.iterator();
        for (Object item : items) {
            String difference = compare(item, copy.next(), place);
            if (difference != null) {
                return difference;
            }
        }
        return null;
    }

    /** Pairs items with their copies by {@code equals}. Those that it cannot pair are tried against each remaining copy. */
    private @Nullable String compareInAnyOrder(Collection<?> items, Collection<?> copies, @Nullable Field place) {
        Map<Object, Object> unpaired = new LinkedHashMap<>();
        copies.forEach(copy -> unpaired.put(keyOf(copy), copy));
        for (Object item : items) {
            Object key = keyOf(item);
            if (!unpaired.containsKey(key)) {
                for (Map.Entry<Object, Object> other : unpaired.entrySet()) {
                    key = other.getKey();
                    if (compare(item, other.getValue(), place) == null) {
                        break;
                    }
                }
            }
            String difference = compare(item, unpaired.remove(key), place);
            if (difference != null) {
                return difference;
            }
        }
        return null;
    }

    private static @Nullable Object keyOf(@Nullable Object item) {
        return item instanceof Map.Entry<?, ?> entry ? entry.getKey() : item;
    }

    private @Nullable String compareFields(List<Field> fields, Object value, Object copy) {
        for (Field field : fields) {
            Object copied = field.getDeclaringClass().isInstance(copy) ? ReflectionUtils.getField(field, copy) : null;
            String difference = compare(ReflectionUtils.getField(field, value), copied, field);
            if (difference != null) {
                return difference;
            }
        }
        return null;
    }

    /** Names the field that holds a value. The element itself is in no field. */
    private static String nameOf(@Nullable Field place) {
        return place == null ? "the element" : StoredFields.nameOf(place);
    }

    private static String changed(@Nullable Field place) {
        return nameOf(place)
                + " comes back with another value. Let Jackson write and set it in full, or mark a field that"
                + " need not be stored as transient or @JsonIgnore";
    }
}
