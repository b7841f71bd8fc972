package io.fastqueue.worker;

import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.pipeline.PipelineBuilder;
import java.util.List;
import java.util.function.Consumer;

/** The places where a handler can run, all of which follow one failure policy. */
enum ConsumerKind {
    LISTENER,
    FIRST_STAGE,
    /** The stage before it passes on whole batches, so that a test knows how the elements are grouped. */
    LATER_STAGE;

    /** Changes the options that listeners and stages have in common. */
    interface Options extends Consumer<WorkerOptions<?, Object>> {}

    QueueConsumer<Object> handle(IQueue<Object> queue, int letters, Options options, Handler<Object> handler) {
        return this == LISTENER
                ? listener(queue, letters, options).handle(handler)
                : pipeline(queue, letters).sink("store", handler, options);
    }

    QueueConsumer<Object> handleBatches(
            IQueue<Object> queue, int letters, Options options, Handler<List<Object>> handler) {
        return this == LISTENER
                ? listener(queue, letters, options).handleBatches(handler)
                : pipeline(queue, letters).sinkBatch("store", handler, options);
    }

    private static Listener.Builder<Object> listener(IQueue<Object> queue, int letters, Options options) {
        Listener.Builder<Object> builder = Listener.on(queue).deadLetterCapacity(letters);
        options.accept(builder);
        return builder;
    }

    private PipelineBuilder<Object> pipeline(IQueue<Object> queue, int letters) {
        PipelineBuilder<Object> builder = Pipeline.from("orders", queue).deadLetterCapacity(letters);
        return this == FIRST_STAGE ? builder : builder.mapBatch("pass", batch -> batch);
    }
}
