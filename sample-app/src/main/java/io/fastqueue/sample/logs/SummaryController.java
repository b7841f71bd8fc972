package io.fastqueue.sample.logs;

import io.fastqueue.pipeline.Pipeline;
import java.time.Duration;
import java.util.List;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Shows the figures of all files together, and of each of the latest. */
@RestController
class SummaryController {

    private final Pipeline logs;
    private final Uploads uploads;

    SummaryController(Pipeline logs, Uploads uploads) {
        this.logs = logs;
        this.uploads = uploads;
    }

    @GetMapping("/summary")
    Uploads.Summary summary() throws InterruptedException {
        logs.awaitIdle(Duration.ofMillis(500)); // so that a file that was just sent is in the counts
        return uploads.summary();
    }

    @GetMapping("/uploads")
    List<Upload.Report> latest() {
        return uploads.latest().stream().map(Upload::report).toList();
    }

    @GetMapping("/uploads/{id}")
    ResponseEntity<Upload.Report> one(@PathVariable String id) {
        return ResponseEntity.of(uploads.find(id).map(Upload::report));
    }
}
