package io.fastqueue.contract;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fastqueue.Codec;
import java.nio.ByteBuffer;

/** Encodes the kinds of element that the contract suite pushes. */
final class AnyCodec<T> implements Codec<T> {

    @Override
    public byte[] encode(T element) {
        if (element instanceof Integer number) {
            return ByteBuffer.allocate(5).put((byte) 'I').putInt(number).array();
        }
        if (element instanceof Long number) {
            return ByteBuffer.allocate(9).put((byte) 'L').putLong(number).array();
        }
        return ("S" + (String) element).getBytes(UTF_8);
    }

    @Override
    @SuppressWarnings("unchecked")
    public T decode(byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        Object element = switch (in.get()) {
            case 'I' -> Integer.valueOf(in.getInt());
            case 'L' -> Long.valueOf(in.getLong());
            default -> new String(bytes, 1, bytes.length - 1, UTF_8);
        };
        return (T) element;
    }
}
