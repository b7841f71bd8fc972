package io.fastqueue;

import java.util.Map;

/** Turns the thread-bound state of a push, such as a trace id, into text and back, so that a durable queue can store it. */
public interface ContextCodec {
    /**
     * Captures the current thread's state. It is called at each push.
     *
     * @return names and values, none of them null
     */
    Map<String, String> capture();

    /**
     * Returns the context in which an element is handled.
     *
     * @param captured what {@link #capture} returned, perhaps in another process
     * @return a context that puts that state on a thread
     */
    PushContext restore(Map<String, String> captured);
}
