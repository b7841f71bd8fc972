package io.fastqueue.sample.logs;

import static org.springframework.http.HttpStatus.BAD_REQUEST;
import static org.springframework.http.HttpStatus.CONTENT_TOO_LARGE;
import static org.springframework.http.HttpStatus.TOO_MANY_REQUESTS;

import io.fastqueue.IQueue;
import jakarta.servlet.http.HttpServletRequest;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.catalina.connector.ClientAbortException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Streams a log file into the queue, waits until the pipeline has counted it, and answers with its figures. */
@RestController
class EventsController {

    private static final Logger log = LoggerFactory.getLogger(EventsController.class);

    private final IQueue<Line> lines;
    private final Uploads uploads;
    private final LogDecoder decoder;
    private final Duration patience;
    private final int maxLines;

    EventsController(
            IQueue<Line> lines,
            Uploads uploads,
            LogDecoder decoder,
            @Value("${sample.patience}") Duration patience,
            @Value("${sample.max-lines}") int maxLines) {
        this.lines = lines;
        this.uploads = uploads;
        this.decoder = decoder;
        this.patience = patience;
        this.maxLines = maxLines;
    }

    /** The name is in the path since reading a query parameter would consume a body of curl's default type. */
    @PostMapping({"/events", "/events/{name}"})
    ResponseEntity<?> begin(@PathVariable(required = false) @Nullable String name, HttpServletRequest request)
            throws InterruptedException {
        return receive(uploads.begin(name), request);
    }

    /** Takes the same file again, and goes on after the lines that were accepted. */
    @PostMapping("/uploads/{id}")
    ResponseEntity<?> resume(@PathVariable String id, HttpServletRequest request) throws InterruptedException {
        Upload upload = uploads.find(id).orElse(null);
        return upload != null && upload.resume()
                ? receive(upload, request)
                : ResponseEntity.status(HttpStatus.CONFLICT)
                        .body(Map.of("error", "Upload " + id + " is not waiting to be resumed."));
    }

    private ResponseEntity<?> receive(Upload upload, HttpServletRequest request) throws InterruptedException {
        HttpStatus status = HttpStatus.ACCEPTED;
        String error = "The application failed; see its log.";
        try (LogReader reader = new LogReader(decoder.open(request.getInputStream(), request.getContentLengthLong()))) {
            push(reader, upload);
            upload.awaitCounted(patience);
            error = null;
        } catch (IOException e) {
            Refusal refusal = explain(e);
            status = refusal.status();
            error = refusal.getMessage();
            log.warn("Upload {} stopped after {} lines: {}", upload.id(), upload.accepted(), error);
            if (status != TOO_MANY_REQUESTS) {
                upload.awaitCounted(patience);
            }
        } finally {
            upload.end(error);
        }
        ResponseEntity.BodyBuilder answer = ResponseEntity.status(status);
        if (status == TOO_MANY_REQUESTS) {
            answer.header(HttpHeaders.RETRY_AFTER, "1");
        }
        return answer.body(upload.report());
    }

    private void push(LogReader reader, Upload upload) throws IOException, InterruptedException {
        int read = 0;
        for (List<LogReader.Text> texts = reader.next(); !texts.isEmpty(); texts = reader.next()) {
            int acceptedEarlier = Math.min(upload.accepted() - read, texts.size());
            read += texts.size();
            if (read > maxLines) {
                throw new Refusal(
                        CONTENT_TOO_LARGE, "The file has more than " + maxLines + " lines (sample.max-lines).");
            }
            pushBatch(texts.subList(acceptedEarlier, texts.size()), upload);
        }
        if (read < upload.accepted()) {
            throw new Refusal(BAD_REQUEST, "The file is shorter than before. To resume, send all of it again.");
        }
    }

    private void pushBatch(List<LogReader.Text> texts, Upload upload) throws Refusal, InterruptedException {
        List<Line> batch = new ArrayList<>();
        int number = upload.accepted();
        for (LogReader.Text text : texts) {
            batch.add(new Line(upload.id(), ++number, text.value()));
        }
        int taken = lines.waitPushBulk(batch, patience);
        upload.accept(texts.subList(0, taken));
        if (taken < batch.size()) {
            throw new Refusal(TOO_MANY_REQUESTS, "The pipeline is full.");
        }
    }

    private static Refusal explain(IOException e) {
        if (e instanceof Refusal refusal) {
            return refusal;
        }
        if (e instanceof ClientAbortException) {
            return new Refusal(BAD_REQUEST, "The connection ended before the file did.");
        }
        if (e instanceof EOFException) {
            return new Refusal(BAD_REQUEST, "The gzip file is cut off.");
        }
        return new Refusal(BAD_REQUEST, "The file cannot be read: " + e.getMessage());
    }
}
