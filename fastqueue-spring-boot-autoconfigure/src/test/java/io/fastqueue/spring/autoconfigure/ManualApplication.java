package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.listening;

import io.fastqueue.pipeline.Pipeline;
import java.nio.file.Path;
import javax.sql.DataSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;

/** An application with each thing that the manual shows: a listener, a pipeline, a disk queue and a jdbc queue. */
final class ManualApplication {

    private ManualApplication() {}

    static ApplicationContextRunner runner(Path queues) {
        return listening(
                        element -> {},
                        "fastqueue.queues.lines=",
                        "fastqueue.queues.hooks.implementation=disk",
                        "fastqueue.queues.hooks.type=java.lang.String",
                        "fastqueue.queues.hooks.disk.directory=" + queues,
                        "fastqueue.queues.mails.implementation=jdbc",
                        "fastqueue.queues.mails.type=java.lang.String",
                        "management.endpoints.web.exposure.include=fastqueue")
                .withBean(
                        DataSource.class,
                        () -> new EmbeddedDatabaseBuilder()
                                .setType(EmbeddedDatabaseType.H2)
                                .generateUniqueName(true)
                                .build())
                .withInitializer(context -> ((GenericApplicationContext) context)
                        .registerBean(
                                Pipeline.class,
                                () -> Pipeline.from("logs", Contexts.queue(context, "lines"))
                                        .traceEvery(1)
                                        .map("parse", line -> line)
                                        .sink("store", line -> {})));
    }
}
