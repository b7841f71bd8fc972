package io.fastqueue.worker;

import org.jspecify.annotations.Nullable;

/** Stands for the error of a dead letter that was read back from a durable queue, which keeps only its class and message, and those of its root cause. */
public final class RecordedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** The name of the error's class. */
    private final String className;

    /**
     * Creates the stand-in for an error. It has no stack trace.
     *
     * @param className the name of the error's class
     * @param message its message, or null
     */
    public RecordedException(String className, @Nullable String message) {
        this(className, message, null);
    }

    /**
     * Creates the stand-in for an error that wraps another.
     *
     * @param className the name of the error's class
     * @param message its message, or null
     * @param rootCause the stand-in for the last of its causes, or null if it has none
     */
    public RecordedException(String className, @Nullable String message, @Nullable RecordedException rootCause) {
        super(message, rootCause, false, false);
        this.className = className;
    }

    /**
     * Returns the name of an error's class.
     *
     * @param error any error
     * @return the recorded name if it is a stand-in, and otherwise that of its own class
     */
    public static String classNameOf(Throwable error) {
        return error instanceof RecordedException recorded
                ? recorded.className
                : error.getClass().getName();
    }
}
