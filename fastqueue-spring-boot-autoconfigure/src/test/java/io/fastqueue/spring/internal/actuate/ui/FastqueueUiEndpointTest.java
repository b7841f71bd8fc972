package io.fastqueue.spring.internal.actuate.ui;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.fastqueue.IQueue;
import io.fastqueue.StdQueue;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.StringUtils;

/** The page over HTTP. What a browser makes of it is tested in the sample application. */
class FastqueueUiEndpointTest {

    private static final String EXPOSED = "management.endpoints.web.exposure.include=fastqueueui";
    private static final Pattern LINK = Pattern.compile("(?:src|href)=\"([^\"]*)\"");
    private static final Map<String, String> TYPES =
            Map.of("js", "text/javascript", "css", "text/css", "svg", "image/svg+xml", "", "text/plain");

    private final HttpClient client = HttpClient.newHttpClient();

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    static class Application {
        @Bean
        IQueue<String> orders() {
            IQueue<String> orders = new StdQueue<>(8192);
            orders.push("secret");
            return orders;
        }
    }

    @ParameterizedTest
    @CsvSource({"servlet, server.servlet.context-path", "reactive, spring.webflux.base-path"})
    void servesThePageUnderAContextPathAndNothingElse(String stack, String contextPath) throws Exception {
        try (var context = start(stack, EXPOSED, contextPath + "=/shop")) {
            String root = address(context, "server") + "/shop";
            String page = root + "/actuator/fastqueueui";
            assertWholePage(page);

            assertThat(status(root + "/actuator/fastqueue")).isEqualTo(404);
            assertThat(status(root + "/webjars/uplot/1.6.30/dist/uPlot.iife.min.js"))
                    .isEqualTo(404);
            for (String file :
                    List.of("missing.js", "", "uplot", "FastqueueUiEndpoint.class", "../ui/page.js", "csrf.json")) {
                assertThat(status(page + "?file=" + file)).as(file).isEqualTo(404);
            }
            HttpRequest post = HttpRequest.newBuilder(URI.create(page))
                    .POST(HttpRequest.BodyPublishers.noBody())
                    .build();
            assertThat(client.send(post, HttpResponse.BodyHandlers.discarding()).statusCode())
                    .isEqualTo(405);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"servlet", "reactive"})
    void followsTheManagementPortBasePathAndMapping(String stack) throws Exception {
        try (var context = start(
                stack,
                EXPOSED,
                "management.server.port=0",
                "management.server.address=127.0.0.1",
                "management.server.base-path=/inner",
                "management.endpoints.web.base-path=/manage",
                "management.endpoints.web.path-mapping.fastqueueui=queues/live")) {
            String path = "/inner/manage/queues/live";
            assertWholePage(address(context, "management") + path);
            assertThat(status(address(context, "server") + path)).isEqualTo(404);
        }
    }

    @ParameterizedTest
    @CsvSource({"servlet, unrestricted, true", "reactive, unrestricted, true", "servlet, read-only, false"})
    void linksToTheEndpointAndSaysWhetherItTakesWrites(String stack, String most, boolean writable) throws Exception {
        try (var context = start(
                stack,
                EXPOSED + ",fastqueue",
                "management.endpoint.fastqueue.access=unrestricted",
                "management.endpoints.access.max-permitted=" + most,
                "management.endpoints.web.path-mapping.fastqueueui=/queues/live")) {
            String page = address(context, "server") + "/actuator/queues/live";
            String data = read(page + "?file=data.json", "application/json", "application/json");

            assertThat(URI.create(page).resolve(JsonPath.<String>read(data, "$.endpoint.path")))
                    .hasPath("/actuator/fastqueue");
            assertThat(JsonPath.<Boolean>read(data, "$.endpoint.writable")).isEqualTo(writable);
            HttpResponse<String> csrf = get(page + "?file=csrf.json", "application/json");
            assertThat(csrf.statusCode()).isEqualTo(writable ? 200 : 404);
            assertThat(csrf.body()).isEqualTo(writable ? "{}" : "");
        }
    }

    @Test
    void isNotExposedByDefault() throws Exception {
        try (var context = start("servlet")) {
            String actuator = address(context, "server") + "/actuator";
            assertThat(status(actuator)).isEqualTo(200);
            assertThat(status(actuator + "/fastqueueui")).isEqualTo(404);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "management.endpoints.web.exposure.exclude=fastqueueui",
                "management.endpoint.fastqueueui.access=none"
            })
    void isTurnedOffLikeAnyEndpoint(String property) {
        try (var context = start("none", "management.endpoints.web.exposure.include=*", property)) {
            assertThat(context.getBeansOfType(FastqueueUiEndpoint.class)).isEmpty();
        }
    }

    /** Fetches the page, all that it links to, and its data. */
    private void assertWholePage(String page) throws IOException, InterruptedException {
        List<String> links = LINK.matcher(read(page, "text/html", "text/html"))
                .results()
                .map(link -> link.group(1))
                .toList();
        assertThat(links).isNotEmpty().allMatch(link -> link.startsWith("?file="));
        for (String link : links) {
            String extension = StringUtils.getFilenameExtension(link);
            assertThat(read(page + link, "*/*", TYPES.get(extension == null ? "" : extension)))
                    .isNotEmpty();
        }
        assertThat(read(page + "?file=uplot/LICENSE", "*/*", "text/plain")).contains("MIT License", "Leon Sorokin");

        String data = read(page + "?file=data.json", "application/json", "application/json");
        assertThat(JsonPath.<Integer>read(data, "$.queues.orders.size")).isOne();
        assertThat(data).doesNotContain("secret", "\"endpoint\"");
    }

    private String read(String address, String accept, String type) throws IOException, InterruptedException {
        HttpResponse<String> response = get(address, accept);
        assertThat(response.statusCode()).as(address).isEqualTo(200);
        assertThat(response.headers().firstValue("Content-Type").orElseThrow())
                .as(address)
                .startsWith(type);
        return response.body();
    }

    private int status(String address) throws IOException, InterruptedException {
        return get(address, "*/*").statusCode();
    }

    private HttpResponse<String> get(String address, String accept) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(address))
                .header("Accept", accept)
                .build();
        return client.send(request, HttpResponse.BodyHandlers.ofString());
    }

    private static ConfigurableApplicationContext start(String stack, String... properties) {
        return new SpringApplicationBuilder(Application.class)
                .properties(
                        "spring.main.web-application-type=" + stack,
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "server.shutdown=immediate")
                .properties(properties)
                .run();
    }

    private static String address(ConfigurableApplicationContext context, String server) {
        return "http://127.0.0.1:" + context.getEnvironment().getRequiredProperty("local." + server + ".port");
    }
}
