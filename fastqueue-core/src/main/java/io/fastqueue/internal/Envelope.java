package io.fastqueue.internal;

import org.jspecify.annotations.Nullable;

/** An element together with its context and receipt. Elements that have neither travel bare. */
public class Envelope {

    private final @Nullable Object context;
    private final @Nullable Receipt receipt;
    private @Nullable Object element;

    public Envelope(@Nullable Object element, @Nullable Object context, @Nullable Receipt receipt) {
        this.element = element;
        this.context = context;
        this.receipt = receipt;
    }

    /** Takes the element out, so that an envelope which travels on does not keep it alive. */
    public final @Nullable Object open() {
        Object content = element;
        element = null;
        return content;
    }

    /** Returns the element and leaves it in. */
    public final @Nullable Object element() {
        return element;
    }

    /** Returns the {@code PushContext} that was captured for the element, if any. */
    public final @Nullable Object context() {
        return context;
    }

    /** Returns the receipt of an element that came from an {@link Upstream}. */
    public @Nullable Receipt receipt() {
        return receipt;
    }

    /** Returns an opened envelope that takes this one's place, with another context and receipt. */
    public Envelope with(@Nullable Object context, @Nullable Receipt receipt) {
        return new Envelope(null, context, receipt);
    }

    /** Returns the receipt in an envelope, if there is one. */
    public static @Nullable Receipt receiptOf(@Nullable Envelope envelope) {
        return envelope == null ? null : envelope.receipt();
    }

    /** Returns the element of an item, which is the item itself if that is bare. */
    public static @Nullable Object elementOf(@Nullable Object item) {
        return item instanceof Envelope envelope ? envelope.element : item;
    }
}
