package io.fastqueue.worker.internal;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Walks the chain of an exception's causes. */
final class Causes {

    /** It ends a chain that runs in a circle. */
    private static final int MAX_LENGTH = 64;

    private Causes() {}

    /** Returns an exception and its causes, the root last. */
    static List<Throwable> of(Throwable error) {
        return Stream.iterate(error, Objects::nonNull, Throwable::getCause)
                .limit(MAX_LENGTH)
                .toList();
    }
}
