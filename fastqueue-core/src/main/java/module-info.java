/** Bounded queues, their limiters and the workers and pipelines that consume them. */
@SuppressWarnings("module") // the Spring module is built after this one
module io.fastqueue {
    requires static transitive org.jspecify;

    exports io.fastqueue;
    exports io.fastqueue.disk;
    exports io.fastqueue.limit;
    exports io.fastqueue.pipeline;
    exports io.fastqueue.worker;

    // For the seam of durable queues and the Kafka queue. The Spring module is released together with the core.
    exports io.fastqueue.disk.internal to
            io.fastqueue.spring;
    exports io.fastqueue.internal to
            io.fastqueue.spring;
    exports io.fastqueue.internal.backend to
            io.fastqueue.spring;
    exports io.fastqueue.worker.internal.durable to
            io.fastqueue.spring;
    exports io.fastqueue.worker.internal.plan to
            io.fastqueue.spring;
    exports io.fastqueue.worker.internal.stats to
            io.fastqueue.spring;
    exports io.fastqueue.worker.internal to
            io.fastqueue.spring;
    exports io.fastqueue.worker.internal.deadletter to
            io.fastqueue.spring;
}
