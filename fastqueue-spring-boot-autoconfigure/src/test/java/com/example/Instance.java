package com.example;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.spring.listener.QueueListeners;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.springframework.context.ConfigurableApplicationContext;

/** A running application of a {@link Guide}, with the page's shell commands. */
public record Instance(ConfigurableApplicationContext context, String commands) implements AutoCloseable {

    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final HttpClient HTTP = HttpClient.newHttpClient();

    public static ConditionFactory await() {
        return Awaitility.await().pollInterval(Duration.ofMillis(10)).atMost(PATIENCE);
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    public void awaitIdle() throws InterruptedException {
        assertThat(bean(QueueListeners.class).awaitIdle(PATIENCE)).isTrue();
    }

    /** Sends the request of the page's curl command for a path. */
    public HttpResponse<String> curl(String path) throws IOException, InterruptedException {
        Matcher command = Pattern.compile("(?m)^curl (?:-i )?(-X POST )?localhost:8080" + Pattern.quote(path)
                        + "(?: -H 'Content-Type: ([^']+)' -d '([^']+)')?$")
                .matcher(commands);
        assertThat(command.find()).as("the page has a command for " + path).isTrue();
        if (command.group(3) != null) {
            return post(path, command.group(2), command.group(3));
        }
        return command.group(1) != null ? post(path, "text/plain", "") : send(request(path));
    }

    public HttpResponse<String> post(String path, String type, String body) throws IOException, InterruptedException {
        return send(request(path).header("Content-Type", type).POST(BodyPublishers.ofString(body)));
    }

    private HttpRequest.Builder request(String path) {
        String port = context.getEnvironment().getRequiredProperty("local.server.port");
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .timeout(PATIENCE);
    }

    private static HttpResponse<String> send(HttpRequest.Builder request) throws IOException, InterruptedException {
        return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    @Override
    public void close() {
        context.close();
    }
}
