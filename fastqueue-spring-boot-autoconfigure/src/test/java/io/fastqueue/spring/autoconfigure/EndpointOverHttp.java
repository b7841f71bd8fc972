package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.LONG;
import static io.fastqueue.spring.autoconfigure.Contexts.listeners;
import static io.fastqueue.spring.autoconfigure.Contexts.push;
import static io.fastqueue.spring.autoconfigure.Contexts.stats;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import io.fastqueue.IQueue;
import io.fastqueue.QueueStats;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.listener.QueueListener;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.MDC;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.Authentication;

/** The requests to one queue, over real HTTP. A subclass chooses the web stack. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class EndpointOverHttp {

    /** The header in which a test names the role of its user. Without it, nobody is signed in. */
    static final String ROLE = "X-Role";

    private static final String IO = IOException.class.getName();
    private static final String STATE = IllegalStateException.class.getName();
    private static final List<String> FAILING = List.of("orders", "lines", "hooks");

    private ConfigurableApplicationContext context;
    private Application application;
    private Actuator actuator;

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    static class Application {
        final AtomicBoolean failing = new AtomicBoolean(true);
        final Queue<String> handled = new ConcurrentLinkedQueue<>();

        @QueueListener("orders")
        void handle(String element) throws IOException {
            if (failing.get() && element.startsWith("secret-io")) {
                throw new IOException("No stock");
            } else if (failing.get() && element.startsWith("secret")) {
                throw new IllegalStateException();
            }
            handled.add(element);
        }

        @QueueListener("hooks")
        void hook(String element) throws IOException {
            handle(element);
        }

        @QueueListener("held")
        void held(String element) {}

        @Bean
        Pipeline logs(IQueue<String> lines) {
            return Pipeline.from("logs", lines).map("trim", String::strip).sink("store", this::handle);
        }
    }

    abstract WebApplicationType stack();

    /** Returns the class of a filter that signs in {@link #userWith} the {@link #ROLE} of a request. */
    abstract Class<?> signIn();

    static Authentication userWith(String role) {
        return new TestingAuthenticationToken("ann", "", role);
    }

    @BeforeAll
    void start(@TempDir Path directory) {
        context = new SpringApplicationBuilder(Application.class, signIn())
                .web(stack())
                .properties(
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "server.shutdown=immediate",
                        "spring.main.lazy-initialization=true",
                        "management.endpoints.web.exposure.include=fastqueue",
                        "management.endpoint.fastqueue.access=unrestricted",
                        "management.endpoint.fastqueue.show-errors=when-authorized",
                        "management.endpoint.fastqueue.roles=ops",
                        "fastqueue.defaults.propagate-context=true",
                        "fastqueue.queues.a=",
                        "fastqueue.queues.b.capacity=9000",
                        "fastqueue.queues.orders=",
                        "fastqueue.queues.lines=",
                        "fastqueue.queues.held.listener.auto-startup=false",
                        "fastqueue.queues.hooks.implementation=disk",
                        "fastqueue.queues.hooks.disk.directory=" + directory)
                .run();
        application = context.getBean(Application.class);
        actuator = new Actuator(context.getEnvironment().getRequiredProperty("local.server.port", Integer.class));
    }

    @AfterEach
    void forgetTheLetters() throws Exception {
        for (String name : FAILING) {
            change(name, "{'action':'discard','all':true}");
        }
        application.failing.set(true);
        application.handled.clear();
    }

    @AfterAll
    void close() {
        context.close();
    }

    private static DocumentContext ok(HttpResponse<String> response) {
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        assertThat(response.body()).doesNotContain("secret");
        return JsonPath.parse(response.body());
    }

    private DocumentContext change(String name, String json) throws Exception {
        return ok(actuator.post("fastqueue/" + name, json));
    }

    private DocumentContext letters(String name, String query) throws Exception {
        return ok(actuator.get("fastqueue/" + name + "/dead-letters" + query));
    }

    private static Object at(DocumentContext json, String path) {
        return json.read(path);
    }

    private void deliver(String queue, Object... elements) throws InterruptedException {
        push(context, queue, elements);
        awaitIdle();
    }

    private void awaitIdle() throws InterruptedException {
        assertThat(listeners(context).awaitIdle(LONG)).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"orders, orders, orders", "lines, lines, store", "logs, lines, store", "hooks, hooks, hooks"})
    @SuppressWarnings("try")
    void aLetterShowsWhyAndWhereItFailedAndItsTraceButNotItsElement(String name, String queue, String stage)
            throws Exception {
        Instant before = Instant.now().minusMillis(1);
        try (MDC.MDCCloseable trace = MDC.putCloseable("traceId", "4bf92f3577b34da6")) {
            deliver(queue, "secret-io");
        }
        deliver(queue, "secret");

        List<Map<String, Object>> letters = letters(name, "").read("letters");

        assertThat(letters.get(0))
                .containsOnlyKeys("id", "time", "stage", "attempts", "error", "traceId")
                .containsAllEntriesOf(
                        Map.of("stage", stage, "attempts", 1, "error", IO, "traceId", "4bf92f3577b34da6"));
        assertThat(Instant.parse((String) letters.get(0).get("time"))).isBetween(before, Instant.now());
        assertThat(letters.get(1)).containsEntry("error", STATE).doesNotContainKey("traceId");
    }

    @ParameterizedTest
    @ValueSource(strings = {"orders", "lines", "hooks"})
    void pagesFollowEachOtherEvenIfTheLetterBetweenThemIsGone(String name) throws Exception {
        deliver(name, "secret-io", "secret", "secret", "secret");
        List<Long> ids = letters(name, "").read("letters[*].id");

        DocumentContext first = letters(name, "?limit=2");
        assertThat(at(first, "total")).isEqualTo(4);
        assertThat(at(first, "errors"))
                .isEqualTo(List.of(Map.of("error", STATE, "count", 3), Map.of("error", IO, "count", 1)));
        assertThat(at(first, "letters[*].id")).isEqualTo(ids.subList(0, 2));

        Object next = at(first, "next");
        assertThat(at(change(name, "{'action':'discard','ids':" + next + "}"), "discarded"))
                .isEqualTo(1);
        DocumentContext second = letters(name, "?limit=2&after=" + next);
        assertThat(at(second, "letters[*].id")).isEqualTo(ids.subList(2, 4));
        assertThat(second.<Map<String, Object>>json()).containsEntry("total", 3).doesNotContainKey("next");
    }

    @Test
    void aPageHasAHundredLettersUnlessToldOtherwise() throws Exception {
        deliver(
                "orders",
                IntStream.range(0, 202)
                        .mapToObj(i -> i % 2 == 0 ? "secret" : "fine")
                        .toArray());

        assertThat(at(letters("orders", ""), "letters.length()")).isEqualTo(100);
        assertThat(at(letters("orders", "?limit=1000"), "letters.length()")).isEqualTo(101);
    }

    @ParameterizedTest
    @ValueSource(strings = {"orders", "lines", "hooks"})
    void oneErrorsGroupIsReplayedOrDiscardedAndTheOthersStay(String name) throws Exception {
        deliver(name, "secret-io 1", "secret", "secret-io 2");
        application.failing.set(false);

        assertThat(at(change(name, "{'action':'discard','error':'java.lang.Exception'}"), "discarded"))
                .isEqualTo(0);
        assertThat(at(change(name, "{'action':'replay','error':'" + IO + "'}"), "replayed"))
                .isEqualTo(2);
        awaitIdle();
        assertThat(application.handled).containsExactly("secret-io 1", "secret-io 2");
        assertThat(at(letters(name, ""), "errors")).isEqualTo(List.of(Map.of("error", STATE, "count", 1)));

        assertThat(at(change(name, "{'action':'discard','error':'" + STATE + "'}"), "discarded"))
                .isEqualTo(1);
        assertThat(at(letters(name, ""), "total")).isEqualTo(0);
    }

    @Test
    void messagesAreShownOnlyToAUserWithTheRole() throws Exception {
        deliver("orders", "secret-io", "secret");

        assertThat(at(letters("orders", ""), "letters[*].message")).isEqualTo(List.of());
        assertThat(at(lettersAs("guest"), "letters[*].message")).isEqualTo(List.of());
        assertThat(at(lettersAs("ops"), "letters[*].message")).isEqualTo(List.of("No stock"));
    }

    private DocumentContext lettersAs(String role) throws Exception {
        return ok(actuator.get("fastqueue/orders/dead-letters", ROLE, role));
    }

    @Test
    void aQueueWithoutAConsumerHasNoLetters() throws Exception {
        assertThat(actuator.get("fastqueue/a/dead-letters").body())
                .isEqualTo("{\"total\":0,\"errors\":[],\"letters\":[]}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"missing/dead-letters", "orders/letters", "orders/dead-letters/1"})
    void anyOtherPathIsNotFound(String path) throws Exception {
        assertThat(actuator.get("fastqueue/" + path).statusCode()).isEqualTo(404);
    }

    @Test
    void aWriteToTheListingDoesNothing() throws Exception {
        deliver("orders", "secret");

        assertThat(actuator.post("fastqueue/orders/dead-letters", "{'action':'discard','all':true}")
                        .statusCode())
                .isEqualTo(404);
        assertThat(at(letters("orders", ""), "total")).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"limit=0", "limit=1001", "limit=x", "limit=", "after=-1", "after=1.5", "after=1&after=2"})
    void aBadQueryGets400WithTheReason(String query) throws Exception {
        HttpResponse<String> response = actuator.get("fastqueue/orders/dead-letters?" + query);

        assertThat(response.statusCode()).isEqualTo(400);
        assertThat(response.body()).contains(query.substring(0, 5) + " must be");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'error':''",
                "'error':'a\\nb'",
                "'ids':''",
                "'ids':[]",
                "'ids':[1]",
                "'error':['java.io.IOException']",
                "'ids':'1','error':'java.io.IOException'",
                "'ids':null",
                "'rate':0",
                "'all':false",
                "'all':null",
                "'all':'yes'",
                "'all':true,'ids':'1'",
                "'all':true,'error':'java.lang.Error'"
            })
    void aChoiceOfLettersThatIsNotUnderstoodDiscardsNone(String fields) throws Exception {
        deliver("orders", "secret-io");

        assertThat(actuator.post("fastqueue/orders", "{'action':'discard'," + fields + "}")
                        .statusCode())
                .isEqualTo(400);
        assertThat(at(letters("orders", ""), "total")).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            orders        | {'action':'discard','id':'4'}              | id
            orders        | {'action':'replay','id':'4'}               | id
            orders        | {'action':'discard','all':true,'eror':'x'} | eror
            orders?id=4   | {'action':'replay'}                        | id
            orders        | {'rate':8,'brust':1}                       | brust
            orders        | {'rate':8,'name':'b'}                      | name
            orders?name=b | {'rate':8}                                 | name
            """)
    void aWriteWithAnUnknownFieldGets400AndChangesNothing(String path, String json, String field) throws Exception {
        deliver("orders", "secret");
        Object before = at(letters("orders", ""), "letters[*].id");

        HttpResponse<String> response = actuator.post("fastqueue/" + path, json);

        assertThat(response.statusCode()).isEqualTo(400);
        assertThat(response.body()).contains("There is no field '" + field + "'. The fields are rate, burst,");
        assertThat(at(letters("orders", ""), "letters[*].id")).isEqualTo(before);
        assertThat(stats(context, "orders").rate()).isZero();
        assertThat(stats(context, "b").rate()).isZero();
    }

    /** Boot 4.2 ignores such a field, and under Boot 3.5 the request is refused. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            a               | {'rate':8,'path':'b'}
            a               | {'rate':8,'path':['b']}
            a?path=b        | {'rate':8}
            a?path=b&path=b | {'rate':8}
            """)
    void norDoesAFieldWithTheSelectorsOwnNameReachAnotherQueue(String path, String json) throws Exception {
        assertThat(actuator.post("fastqueue/" + path, json).statusCode()).isIn(200, 400);
        assertThat(stats(context, "b").rate()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"name=b", "path=b", "path=orders&path=dead-letters"})
    void aQueryNeverReadsAnotherQueue(String query) throws Exception {
        HttpResponse<String> response = actuator.get("fastqueue/a?" + query);

        assertThat(response.statusCode()).isIn(200, 400);
        assertThat(response.body()).doesNotContain("\"capacity\":9000", "letters");
    }

    /** Zeros make a valid number of any length, so only the check of the length refuses these. */
    @ParameterizedTest
    @ValueSource(strings = {"rate", "burst", "maxBytes", "action", "ids", "error"})
    void anOverlongFieldIsRefusedUnparsed(String field) throws Exception {
        QueueStats before = stats(context, "orders");
        String action = field.equals("action") ? "" : "'action':'discard',";

        HttpResponse<String> response =
                actuator.post("fastqueue/orders", "{" + action + "'" + field + "':'" + "0".repeat(200_000) + "1'}");

        assertThat(response.statusCode()).isEqualTo(400);
        assertThat(response.body())
                .contains(field + " must be", "characters at most")
                .hasSizeLessThan(200);
        assertThat(stats(context, "orders")).isEqualTo(before);
    }

    @ParameterizedTest
    @ValueSource(strings = {"'", ""})
    void aRateOfAMillionDigitsIsRefused(String quote) throws Exception {
        String json = "{'rate':" + quote + "1." + "7".repeat(1_000_000) + quote + "}";

        assertThat(actuator.post("fastqueue/b", json).statusCode()).isEqualTo(statusForAMegabyte());
        assertThat(stats(context, "b").rate()).isZero();
    }

    abstract int statusForAMegabyte();

    @Test
    void startRunsAConsumerThatAutoStartupHoldsBackAndResumeDoesNot() throws Exception {
        assertThat(at(change("held", "{'action':'resume'}"), "listener.state")).isEqualTo("stopped");

        assertThat(at(change("held", "{'action':'start'}"), "listener.state")).isEqualTo("running");
        assertThat(at(change("held", "{'action':'start'}"), "listener.state")).isEqualTo("running");
        deliver("held", "element");
        assertThat(listeners(context).of("held").stats().handled()).isOne();
    }
}
