package io.fastqueue.internal.backend;

import org.jspecify.annotations.Nullable;

/**
 * An element together with its context and acknowledgment. Elements that have neither travel bare. A worker's batch
 * {@linkplain #open opens} the envelope, and from then on keeps the element and the empty envelope side by side.
 */
public class Envelope {

    private @Nullable Object context;
    private final @Nullable Acknowledgment acknowledgment;
    private @Nullable Object element;

    public Envelope(@Nullable Object element, @Nullable Object context, @Nullable Acknowledgment acknowledgment) {
        this.element = element;
        this.context = context;
        this.acknowledgment = acknowledgment;
    }

    /** Sets the contents of an envelope that is not yet shared, or empties one that is finished. */
    protected final void fill(@Nullable Object element, @Nullable Object context) {
        this.element = element;
        this.context = context;
    }

    /** Tells a durable queue, if the element is from one, that it is finished. */
    public final void acknowledge() {
        Acknowledgment own = acknowledgment();
        if (own != null) {
            own.done();
        }
    }

    /** Takes the element out, so that an envelope which travels on does not keep it alive. */
    public final @Nullable Object open() {
        Object content = element;
        element = null;
        return content;
    }

    /** Returns the {@code PushContext} that was captured for the element, if any. */
    public final @Nullable Object context() {
        return context;
    }

    /** Returns the acknowledgment of an element that came from a durable queue. */
    public @Nullable Acknowledgment acknowledgment() {
        return acknowledgment;
    }

    /** Returns what the push has noted of an element in memory, if anything. */
    public @Nullable Stamped stamp() {
        return null;
    }

    /** Returns an empty envelope of the same kind, with another context and acknowledgment. A trace carries over. */
    public Envelope with(@Nullable Object context, @Nullable Acknowledgment acknowledgment) {
        return new Envelope(null, context, acknowledgment);
    }

    /** Returns the acknowledgment in an envelope, if there is one. */
    public static @Nullable Acknowledgment acknowledgmentOf(@Nullable Envelope envelope) {
        return envelope == null ? null : envelope.acknowledgment();
    }

    /** Returns the context in an envelope, if there is one. */
    public static @Nullable Object contextOf(@Nullable Envelope envelope) {
        return envelope == null ? null : envelope.context;
    }

    /** Returns the element of an item, which is the item itself if that is bare. */
    public static @Nullable Object elementOf(@Nullable Object item) {
        return item instanceof Envelope envelope ? envelope.element : item;
    }
}
