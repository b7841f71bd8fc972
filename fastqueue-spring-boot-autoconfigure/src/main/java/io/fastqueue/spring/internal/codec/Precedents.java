package io.fastqueue.spring.internal.codec;

import java.lang.reflect.Field;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Remembers what has come back unchanged from JSON, so that few elements need to be read back.
 *
 * <p>An element is a tree of places: itself, its fields, their items, and so on. Jackson treats a value by its place and its
 * class, and within a {@linkplain Scalar range} not by what it is. So each place keeps the classes and ranges that have
 * passed there, and an element is covered if all its values have such a precedent. That takes one walk over its fields.
 *
 * <p>One value is a precedent only for itself, since a field that is not written comes back unchanged for as long as it has
 * its initial value. The range is proven once a second element has passed with another value. Only hashes are kept.
 *
 * <p>Nothing covers a class whose JSON is unknown or {@linkplain Fields#isCustomized customized}. Additions take the lock
 * and replace arrays in volatile fields, so a walk takes no lock. At worst it misses an addition, and one more is read back.
 */
final class Precedents {

    /** Deeper elements are always read back, and a walk round a cycle ends here. */
    private static final int MAX_DEPTH = 64;

    /** Bounds the memory, where elements have ever new shapes. */
    private static final int MAX_KINDS = 10_000;

    private static final Kind[] NO_KINDS = {};

    private final Place root = new Place(null, null, false);

    // Guarded by this.
    private int kindCount;
    private long additions;

    /** Returns whether elements like this one have come back unchanged. */
    boolean cover(Object element) {
        return root.visit(element, 0, false);
    }

    /** Notes that an element has come back unchanged. */
    synchronized void add(Object element) {
        additions++;
        root.visit(element, 0, true);
    }

    /** The first value that passed in a range, and which addition that was. */
    private record First(int hash, long addition) {
        static final First PROVEN = new First(0, -1);
    }

    private final class Place {
        final @Nullable Place parent;
        final @Nullable Field field;
        final boolean isKey;
        volatile Kind[] kinds = NO_KINDS;
        volatile boolean nullHasPassed;

        Place(@Nullable Place parent, @Nullable Field field, boolean isKey) {
            this.parent = parent;
            this.field = field;
            this.isKey = isKey;
        }

        /** Returns whether a value is covered, after adding it if asked to. The walk ends at the first that is not. */
        boolean visit(@Nullable Object value, int depth, boolean add) {
            if (value == null) {
                if (add) {
                    nullHasPassed = true;
                }
                return nullHasPassed;
            }
            if (depth > MAX_DEPTH) {
                return false;
            }
            Kind[] known = kinds;
            for (Kind kind : known) {
                if (kind.type == value.getClass()) {
                    return kind.visit(value, depth + 1, add);
                }
            }
            if (!add || kindCount >= MAX_KINDS) {
                return false;
            }
            kindCount++;
            Kind[] more = Arrays.copyOf(known, known.length + 1);
            more[known.length] = kindOf(value);
            kinds = more;
            return more[known.length].visit(value, depth + 1, true);
        }

        private Kind kindOf(Object value) {
            Class<?> type = value.getClass();
            Fields fields = Fields.of(type);
            Scalar scalar = Scalar.of(type);
            if (scalar != null) {
                return new Single(type, scalar, isKey);
            }
            // An object as a key is read from its toString(), whatever its fields are.
            if (isKey || fields.isCustomized()) {
                return new Kind(type);
            }
            if (value instanceof Collection
                    || value instanceof Map
                    || value instanceof Object[]
                    || value instanceof Optional) {
                return Comparison.ownFieldsOf(value).isEmpty() ? new Container(type, this) : new Kind(type);
            }
            return fields.isReadable() ? new Bean(type, fields.stored().toArray(Field[]::new), this) : new Kind(type);
        }

        /** In a recursive type a field is one place at every depth, unless a type variable may make it differ. */
        Place placeOf(Field child) {
            if (!hasVariable(child.getGenericType())) {
                for (Place outer = this; outer != null; outer = outer.parent) {
                    if (child.equals(outer.field)) {
                        return outer;
                    }
                }
            }
            return new Place(this, child, false);
        }
    }

    private static boolean hasVariable(Type type) {
        return type instanceof ParameterizedType generic
                ? Arrays.stream(generic.getActualTypeArguments()).anyMatch(Precedents::hasVariable)
                : !(type instanceof Class);
    }

    /** The values of one class in one place. This base class covers none. */
    private class Kind {
        final Class<?> type;
        private volatile @Nullable First[] ranges = new First[0];

        Kind(Class<?> type) {
            this.type = type;
        }

        boolean visit(Object value, int depth, boolean add) {
            return false;
        }

        int hash(Object value) {
            return 0;
        }

        @SuppressWarnings("ReferenceEquality")
        final boolean visitRange(Object value, int range, boolean add) {
            @Nullable First[] known = ranges;
            First first = range < known.length ? known[range] : null;
            if (first == First.PROVEN || (first != null && first.hash == hash(value))) {
                return true;
            }
            if (add && (first == null || first.addition != additions)) {
                @Nullable First[] more = Arrays.copyOf(known, Math.max(known.length, range + 1));
                more[range] = first == null ? new First(hash(value), additions) : First.PROVEN;
                ranges = more;
            }
            return add;
        }
    }

    private final class Single extends Kind {
        private final Scalar scalar;
        private final boolean isKey;

        Single(Class<?> type, Scalar scalar, boolean isKey) {
            super(type);
            this.scalar = scalar;
            this.isKey = isKey;
        }

        @Override
        boolean visit(Object value, int depth, boolean add) {
            int range = scalar.rangeOf(value, isKey);
            return range != Scalar.UNIQUE && visitRange(value, range, add);
        }

        @Override
        int hash(Object value) {
            return scalar.hash(value);
        }
    }

    private final class Bean extends Kind {
        private final Field[] fields;
        private final Place[] places;

        Bean(Class<?> type, Field[] fields, Place place) {
            super(type);
            this.fields = fields;
            this.places = Arrays.stream(fields).map(place::placeOf).toArray(Place[]::new);
        }

        @Override
        boolean visit(Object value, int depth, boolean add) {
            for (int i = 0; i < fields.length; i++) {
                if (!places[i].visit(ReflectionUtils.getField(fields[i], value), depth, add)) {
                    return false;
                }
            }
            return true;
        }
    }

    private final class Container extends Kind {
        private final Place keys;
        private final Place items;

        Container(Class<?> type, Place place) {
            super(type);
            this.keys = new Place(place, null, true);
            this.items = new Place(place, null, false);
        }

        @Override
        boolean visit(Object value, int depth, boolean add) {
            Collection<?> contents = contentsOf(value);
            if (Comparison.comparatorOf(value) != null || !visitRange(value, contents.isEmpty() ? 0 : 1, add)) {
                return false;
            }
            for (Object item : contents) {
                boolean isCovered = (value instanceof Map && item instanceof Map.Entry<?, ?> entry)
                        ? keys.visit(entry.getKey(), depth, add) && items.visit(entry.getValue(), depth, add)
                        : items.visit(item, depth, add);
                if (!isCovered) {
                    return false;
                }
            }
            return true;
        }

        /** Leaves out the items that are objects, whose own hash may be slow, endless or their identity. */
        @Override
        int hash(Object value) {
            int hash = 1;
            for (Object item : contentsOf(value)) {
                hash = 31 * hash
                        + (item instanceof Map.Entry<?, ?> entry
                                ? 31 * hashOfItem(entry.getKey()) + hashOfItem(entry.getValue())
                                : hashOfItem(item));
            }
            return hash;
        }
    }

    private static Collection<?> contentsOf(Object container) {
        return Objects.requireNonNull(Comparison.itemsOf(container));
    }

    private static int hashOfItem(@Nullable Object item) {
        Scalar scalar = item == null ? null : Scalar.of(item.getClass());
        return item == null || scalar == null ? 0 : scalar.hash(item);
    }
}
