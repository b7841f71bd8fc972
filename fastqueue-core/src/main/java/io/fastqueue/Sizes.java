package io.fastqueue;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** The built-in size function, for {@link ByteSized}, {@code byte[]}, {@link ByteBuffer} and {@link CharSequence}. */
public final class Sizes {

    private static final List<Class<?>> TYPES =
            List.of(ByteSized.class, byte[].class, ByteBuffer.class, CharSequence.class);

    private Sizes() {}

    /**
     * Returns whether a type has a built-in size.
     *
     * @param type the type of the elements
     * @return true if {@link #of} can measure every instance of it
     */
    public static boolean supports(Class<?> type) {
        return TYPES.stream().anyMatch(known -> known.isAssignableFrom(type));
    }

    /**
     * Measures an element. A buffer counts its remaining bytes, and text its length in UTF-8.
     *
     * @param element the element
     * @return its size in bytes
     * @throws UnknownSizeException if the element is of none of the built-in types
     */
    public static long of(Object element) {
        // Classes first, since an instanceof that fails is much slower for an interface.
        if (element instanceof String text) {
            return text.getBytes(StandardCharsets.UTF_8).length;
        }
        if (element instanceof byte[] bytes) {
            return bytes.length;
        }
        if (element instanceof ByteSized sized) {
            return sized.byteSize();
        }
        if (element instanceof ByteBuffer buffer) {
            return buffer.remaining();
        }
        if (element instanceof CharSequence text) {
            return of(text.toString());
        }
        throw new UnknownSizeException(element.getClass());
    }

    /** Thrown for an element that has no built-in size. */
    public static final class UnknownSizeException extends IllegalArgumentException {

        private static final long serialVersionUID = 1L;

        private UnknownSizeException(Class<?> type) {
            super("The size of a " + type.getName() + " is unknown: implement ByteSized or supply a size function");
        }
    }
}
