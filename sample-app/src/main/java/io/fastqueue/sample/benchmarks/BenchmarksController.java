package io.fastqueue.sample.benchmarks;

import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.support.ServletUriComponentsBuilder;

/** Runs one benchmark at a time, since two would measure each other, and keeps the latest. */
@RestController
class BenchmarksController implements AutoCloseable {

    static final int KEPT = 10;

    private final ExecutorService runner = Executors.newSingleThreadExecutor();
    private final NavigableMap<Long, Run> runs = new TreeMap<>();

    @PostMapping("/benchmarks")
    synchronized ResponseEntity<?> start(@RequestBody(required = false) @Nullable Plan plan) {
        Map.Entry<Long, Run> last = runs.lastEntry();
        if (last != null && last.getValue().isRunning()) {
            return ResponseEntity.status(HttpStatus.CONFLICT)
                    .location(location(last.getKey()))
                    .body(error("Benchmark " + last.getKey() + " is still running"));
        }
        long id = last == null ? 1 : last.getKey() + 1;
        Run run = new Run(id, plan == null ? Plan.DEFAULT : plan);
        runs.put(id, run);
        runs.remove(id - KEPT);
        runner.execute(run);
        return ResponseEntity.accepted().location(location(id)).body(run.status());
    }

    @GetMapping("/benchmarks")
    synchronized List<Run.Status> latest() {
        return runs.descendingMap().values().stream().map(Run::status).toList();
    }

    @GetMapping("/benchmarks/{id}")
    synchronized ResponseEntity<?> status(@PathVariable long id) {
        Run run = runs.get(id);
        return run == null
                ? ResponseEntity.status(HttpStatus.NOT_FOUND)
                        .body(error("Benchmark " + id + " is not among the latest " + KEPT))
                : ResponseEntity.ok(run.status());
    }

    @ExceptionHandler
    ResponseEntity<?> refuse(HttpMessageNotReadableException badPlan) {
        return ResponseEntity.badRequest()
                .body(error(String.valueOf(badPlan.getMostSpecificCause().getMessage())));
    }

    private static URI location(long id) {
        return ServletUriComponentsBuilder.fromCurrentContextPath()
                .path("/benchmarks/{id}")
                .build(id);
    }

    private static Map<String, String> error(String message) {
        return Map.of("error", message);
    }

    @Override
    public void close() {
        runner.shutdownNow();
    }
}
