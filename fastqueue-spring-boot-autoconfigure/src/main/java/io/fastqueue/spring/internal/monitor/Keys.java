package io.fastqueue.spring.internal.monitor;

import java.util.function.Supplier;

/**
 * Says where the settings of a queue and of its consumer are changed. Each gives what comes before a key's last part.
 *
 * @param queue such as {@code fastqueue.queues.orders.}, or words for a queue that code has built
 * @param listener the same for its listener, which may not be known yet
 */
record Keys(String queue, Supplier<String> listener) {

    static final String OF_QUEUE_BEAN = "the bean's ";
    static final String OF_LISTENER_BEAN = "the listener bean's ";

    static String ofStage(String pipeline, String stage) {
        return "fastqueue.pipelines." + element(pipeline) + ".stages." + element(stage) + ".";
    }

    /** Only brackets keep a dot from splitting a name. */
    private static String element(String name) {
        return name.contains(".") ? "[" + name + "]" : name;
    }
}
