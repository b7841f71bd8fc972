package com.example.logs;

import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.worker.RetryLaterException;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;
import org.springframework.transaction.CannotCreateTransactionException;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@SpringBootApplication
public class LogApplication {
    public static void main(String[] args) {
        SpringApplication.run(LogApplication.class, args);
    }

    // The parameter's name, lines, selects the queue. Spring starts and stops the pipeline.
    @Bean
    Pipeline logs(IQueue<String> lines, LogStore store, MeterRegistry meters) {
        Counter errors = meters.counter("logs.errors");
        return Pipeline.from("logs", lines)
                .map("parse", Entry::parse)
                .branch(side -> side.sinkBatch("store", store::save))
                .filter("errors", entry -> entry.level().equals("ERROR"))
                .sink("count", entry -> errors.increment());
    }
}

record Entry(String level, String message) {
    private static final Pattern FORMAT = Pattern.compile("(DEBUG|INFO|WARN|ERROR) (.*)");

    static Entry parse(String line) {
        Matcher parts = FORMAT.matcher(line);
        return parts.matches() ? new Entry(parts.group(1), parts.group(2)) : new Entry("UNKNOWN", line);
    }
}

@RestController
class LogController {
    private final IQueue<String> lines;

    LogController(IQueue<String> lines) {
        this.lines = lines;
    }

    @PostMapping(path = "/logs", consumes = "text/plain")
    ResponseEntity<Map<String, Integer>> ingest(@RequestBody String body) {
        List<String> received = body.lines().toList();
        int accepted = lines.tryPushBulk(received); // takes lines from the start, for as long as they fit
        return ResponseEntity.status(accepted == received.size() ? 202 : 429).body(Map.of("accepted", accepted));
    }
}

@Component
class LogStore {
    private final JdbcTemplate jdbc;
    private final TransactionTemplate transaction;

    LogStore(JdbcTemplate jdbc, TransactionTemplate transaction) {
        this.jdbc = jdbc;
        this.transaction = transaction;
    }

    void save(List<Entry> batch) {
        List<Object[]> rows = batch.stream()
                .map(entry -> new Object[] {entry.level(), entry.message()})
                .toList();
        try {
            // One transaction, so that a batch that fails leaves no rows for its retry to repeat.
            transaction.executeWithoutResult(
                    status -> jdbc.batchUpdate("insert into log_entries (level, message) values (?, ?)", rows));
        } catch (CannotCreateTransactionException noConnection) {
            throw new RetryLaterException(Duration.ofSeconds(1)); // uses up no attempt
        }
    }
}
