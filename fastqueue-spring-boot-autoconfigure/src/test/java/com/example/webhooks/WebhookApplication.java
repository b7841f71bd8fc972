package com.example.webhooks;

import io.fastqueue.IQueue;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.worker.RetryLaterException;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@SpringBootApplication
@EnableConfigurationProperties(Tenants.class)
public class WebhookApplication {
    public static void main(String[] args) {
        SpringApplication.run(WebhookApplication.class, args);
    }
}

@ConfigurationProperties("tenants")
record Tenants(Map<String, URI> urls) {}

record Webhook(UUID id, String tenant, String json) {}

@RestController
class EventController {
    private final Tenants tenants;
    private final IQueue<Webhook> webhooks;

    // The parameter's name, webhooks, selects the queue.
    EventController(Tenants tenants, IQueue<Webhook> webhooks) {
        this.tenants = tenants;
        this.webhooks = webhooks;
    }

    @PostMapping("/tenants/{tenant}/events")
    ResponseEntity<Void> publish(@PathVariable String tenant, @RequestBody String json) {
        if (!tenants.urls().containsKey(tenant)) {
            return ResponseEntity.notFound().build();
        }
        boolean accepted = webhooks.push(new Webhook(UUID.randomUUID(), tenant, json));
        return ResponseEntity.status(accepted ? 202 : 429).build();
    }
}

@Component
class WebhookSender {
    private final HttpClient http = HttpClient.newHttpClient();
    private final Tenants tenants;

    WebhookSender(Tenants tenants) {
        this.tenants = tenants;
    }

    @QueueListener("webhooks")
    void send(Webhook webhook) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(tenants.urls().get(webhook.tenant()))
                .header("Content-Type", "application/json")
                .header("Webhook-Id", webhook.id().toString())
                .POST(HttpRequest.BodyPublishers.ofString(webhook.json()))
                .build();
        HttpResponse<Void> response = http.send(request, HttpResponse.BodyHandlers.discarding());

        int status = response.statusCode();
        if (status == 429) {
            throw new RetryLaterException(retryAfter(response)); // uses up no attempt
        } else if (status >= 500) {
            throw new IOException("The receiver answered " + status); // retried with backoff
        } else if (status >= 300) {
            throw new RefusedException(status); // never retried, because retry.not-on names it
        }
    }

    /** Returns the header's seconds, but from a second to an hour. Without such a number, returns a minute. */
    private static Duration retryAfter(HttpResponse<?> response) {
        String header = response.headers().firstValue("Retry-After").orElse("");
        long seconds = header.matches("\\d{1,9}") ? Long.parseLong(header) : 60;
        return Duration.ofSeconds(Math.max(1, Math.min(seconds, 3600)));
    }
}

class RefusedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    RefusedException(int status) {
        super("The receiver answered " + status);
    }
}
