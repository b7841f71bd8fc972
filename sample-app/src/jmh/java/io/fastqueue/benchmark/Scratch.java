package io.fastqueue.benchmark;

import io.fastqueue.Codec;
import io.fastqueue.Overflow;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.DiskQueue;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.springframework.util.FileSystemUtils;

/** A temporary folder, and the elements that the rows on disk write to it. */
record Scratch(Path path) {
    private static final VarHandle NUMBER = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    static Scratch create() throws IOException {
        return new Scratch(Files.createTempDirectory("fastqueue-benchmark"));
    }

    /** Allocates the next element. */
    static byte[] produce(Tally tally, int length) {
        byte[] element = new byte[length];
        NUMBER.set(element, 0, tally.produce().number);
        return element;
    }

    static void consume(Tally tally, byte[] element) {
        tally.consume(new Message(numberOf(element), 0));
    }

    static long numberOf(byte[] element) {
        return (long) NUMBER.get(element, 0);
    }

    /** Opens a disk queue whose pushes wait for room. */
    DiskQueue<byte[]> diskQueue(int capacity) {
        return DiskQueue.open(
                QueueBuilder.<byte[]>named("benchmark").capacity(capacity).overflow(Overflow.BLOCK),
                path,
                Codec.ofBytes());
    }

    /** Returns the properties that declare such a queue of orders. */
    List<String> declaredQueue() {
        return List.of(
                "logging.level.root=error",
                Application.KEYS + "implementation=disk",
                Application.KEYS + "disk.directory=" + path,
                Application.KEYS + "type=" + Order.class.getName(),
                Application.KEYS + "overflow=block");
    }

    void delete() {
        FileSystemUtils.deleteRecursively(path.toFile());
    }
}
