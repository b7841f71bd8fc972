package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.listening;

import io.fastqueue.pipeline.Pipeline;
import java.nio.file.Path;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.support.GenericApplicationContext;

/** An application with each thing that the manual shows: a listener, a pipeline and a disk queue. */
final class ManualApplication {

    private ManualApplication() {}

    static ApplicationContextRunner runner(Path queues) {
        return listening(
                        element -> {},
                        "fastqueue.queues.lines=",
                        "fastqueue.queues.hooks.implementation=disk",
                        "fastqueue.queues.hooks.type=java.lang.String",
                        "fastqueue.queues.hooks.disk.directory=" + queues,
                        "management.endpoints.web.exposure.include=fastqueue")
                .withInitializer(context -> ((GenericApplicationContext) context)
                        .registerBean(
                                Pipeline.class,
                                () -> Pipeline.from("logs", Contexts.queue(context, "lines"))
                                        .traceEvery(1)
                                        .map("parse", line -> line)
                                        .sink("store", line -> {})));
    }
}
