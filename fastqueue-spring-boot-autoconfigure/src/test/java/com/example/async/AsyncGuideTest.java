package com.example.async;

import static org.assertj.core.api.Assertions.assertThat;

import com.example.Guide;
import com.example.Instance;
import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.worker.QueueExecutor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ExecutorService;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class AsyncGuideTest {

    @TempDir
    private Path folder;

    @Test
    void bothFormsOfAsyncAndTheEventRunOnTheirQueues(CapturedOutput log) throws Exception {
        try (Instance service = new Guide("from-async.md", ShopApplication.class, folder).start()) {
            assertThat(service.curl("/orders/1").statusCode()).isEqualTo(200);
            service.awaitIdle();

            assertThat(log)
                    .contains(
                            "Mailed order 1 on fastqueue-mail-",
                            "Audited order 1 on fastqueue-background-",
                            "Indexed order 1 on fastqueue-index-");
        }
    }

    @Test
    void aQueueTakesThePlaceOfAThreadPool() throws Exception {
        IQueue<Runnable> tasks =
                QueueBuilder.<Runnable>named("thumbnails").capacity(10_000).build();
        ExecutorService executor = QueueExecutor.start(tasks, options -> options.concurrency(4));

        try {
            assertThat(executor.submit(() -> Thread.currentThread().getName()).get())
                    .startsWith("fastqueue-thumbnails-");
        } finally {
            executor.shutdownNow();
        }
        assertThat(Files.readString(Path.of("src/test/java/com/example/async/AsyncGuideTest.java")))
                .containsIgnoringWhitespaces(new Guide("from-async.md", ShopApplication.class, folder)
                        .blocks("java")
                        .get(1));
    }
}
