package io.fastqueue;

import io.fastqueue.internal.Envelope;
import java.io.Serializable;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.RandomAccess;
import org.jspecify.annotations.Nullable;

/**
 * The result of a bulk pop whose items may be {@link Envelope}s. It unwraps each when it is read, which saves a pass
 * over the array.
 */
final class Popped<T> extends AbstractList<T> implements RandomAccess, Serializable {

    private static final long serialVersionUID = 1L;

    private final transient @Nullable Object[] items;

    Popped(@Nullable Object[] items) {
        this.items = items;
    }

    @Override
    @SuppressWarnings({"unchecked", "NullAway"}) // a null can only be one that the caller has set
    public T get(int index) {
        return (T) Envelope.elementOf(items[index]);
    }

    @Override
    public T set(int index, T element) {
        T old = get(index);
        items[index] = element;
        return old;
    }

    @Override
    public int size() {
        return items.length;
    }

    private Object writeReplace() {
        return new ArrayList<>(this);
    }
}
