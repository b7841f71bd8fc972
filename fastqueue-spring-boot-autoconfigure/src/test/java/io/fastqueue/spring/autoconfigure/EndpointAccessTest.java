package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.deliver;
import static io.fastqueue.spring.autoconfigure.Contexts.listeners;
import static io.fastqueue.spring.autoconfigure.Contexts.listening;
import static io.fastqueue.spring.autoconfigure.Contexts.stats;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.fastqueue.spring.internal.actuate.JmxOperations;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.QueueConsumer;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.MBeanOperationInfo;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.actuate.autoconfigure.endpoint.EndpointAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.endpoint.jmx.JmxEndpointAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.endpoint.web.WebEndpointAutoConfiguration;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.web.WebEndpointsSupplier;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.context.ApplicationContext;

/** Which of Boot's keys grant writes, over HTTP and JMX, and what the endpoint's own keys show. */
class EndpointAccessTest {

    private static final Handler<Object> FAILING = element -> {
        throw new IOException(element.toString());
    };

    private final MBeanServer server = MBeanServerFactory.newMBeanServer();

    /** The keys in the manual's table that grant writes, as properties. */
    static Stream<String> grants() throws IOException {
        List<String> grants = documented("Grants");
        assertThat(grants).hasSize(4);
        return grants.stream();
    }

    private static List<String> documented(String effect) throws IOException {
        return Manual.page("endpoint.md").section("Granting writes").rows().stream()
                .filter(row -> row.get(1).startsWith(effect))
                .map(row -> row.get(0).replace(": ", "="))
                .toList();
    }

    private WebApplicationContextRunner exposed(String... properties) {
        return new WebApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        FastqueueAutoConfiguration.class,
                        FastqueueEndpointAutoConfiguration.class,
                        EndpointAutoConfiguration.class,
                        WebEndpointAutoConfiguration.class,
                        JmxEndpointAutoConfiguration.class))
                // As SpringApplication does, so that a key's value is read as in an application.
                .withInitializer(
                        context -> context.getEnvironment().setConversionService(new ApplicationConversionService()))
                .withBean(MBeanServer.class, () -> server)
                .withPropertyValues(
                        "fastqueue.queues.orders=",
                        "spring.jmx.enabled=true",
                        "management.endpoints.web.exposure.include=fastqueue",
                        "management.endpoints.jmx.exposure.include=fastqueue")
                .withPropertyValues(properties);
    }

    private static ObjectName bean() throws JMException {
        return new ObjectName("org.springframework.boot:type=Endpoint,name=Fastqueue");
    }

    private void assertWritable(ApplicationContext context, boolean writable) throws JMException {
        assertThat(context.getBean(WebEndpointsSupplier.class).getEndpoints())
                .singleElement()
                .extracting(endpoint -> endpoint.getOperations().stream()
                        .anyMatch(operation -> operation.getType() == OperationType.WRITE))
                .isEqualTo(writable);
        assertThat(server.getMBeanInfo(bean()).getOperations())
                .extracting(MBeanOperationInfo::getName)
                .containsExactlyInAnyOrderElementsOf(
                        writable
                                ? List.of("all", "one", "keys", "deadLetters", "change")
                                : List.of("all", "one", "keys", "deadLetters"));
    }

    @Test
    void exposingTheEndpointGrantsNoWrites() {
        exposed().run(context -> assertWritable(context, false));
    }

    @ParameterizedTest
    @MethodSource("grants")
    void eachDocumentedKeyGrantsWrites(String grant) {
        exposed(grant).run(context -> {
            assertWritable(context, true);
            server.invoke(bean(), "change", new Object[] {"orders", "8"}, null);
            assertThat(stats(context, "orders").rate()).isEqualTo(8);
        });
    }

    @ParameterizedTest
    @MethodSource("grants")
    void theDocumentedCapOverrulesEachGrant(String grant) throws IOException {
        exposed(grant, documented("Forbids").get(0)).run(context -> assertWritable(context, false));
    }

    @Test
    void theEndpointsOwnKeyOverrulesTheDefaultForAll() {
        exposed("management.endpoints.access.default=unrestricted", "management.endpoint.fastqueue.access=read-only")
                .run(context -> assertWritable(context, false));
    }

    private static ApplicationContextRunner failing(String... properties) {
        return listening(FAILING, properties).withPropertyValues("management.endpoints.web.exposure.include=fastqueue");
    }

    private static List<String> messages(ApplicationContext context) {
        return JsonPath.read(
                context.getBean(JmxOperations.class)
                        .deadLetters("orders", null, null)
                        .getBody(),
                "letters[*].message");
    }

    @ParameterizedTest
    @ValueSource(strings = {"roles=", "show-errors=never", "show-errors=when-authorized"})
    void messagesAreHiddenByDefaultAndFromWhoeverIsNotSignedIn(String key) {
        failing("management.endpoint.fastqueue." + key).run(context -> {
            deliver(context, "orders", "quoted");
            assertThat(messages(context)).isEmpty();
        });
    }

    @Test
    void alwaysShowsAMessageToAnyoneAndCutsALongOneBetweenCharacters() {
        failing("management.endpoint.fastqueue.show-errors=always").run(context -> {
            deliver(context, "orders", "quoted", "x".repeat(999) + "\uD83D\uDE00 and more");
            assertThat(messages(context)).containsExactly("quoted", "x".repeat(999));
        });
    }

    @Test
    void overJmxADiscardMustNameItsDeadLettersToo() {
        exposed("management.endpoint.fastqueue.access=unrestricted")
                .withUserConfiguration(FailingListener.class)
                .run(context -> {
                    deliver(context, "orders", "one", "two");

                    assertThat(changeOverJmx("orders", null, null, null, "discard", null, null))
                            .contains("400", "exactly one of ids, error and");
                    assertThat(listeners(context).of("orders").deadLetters().size())
                            .isEqualTo(2);

                    assertThat(changeOverJmx("orders", null, null, null, "discard", null, null, "true"))
                            .contains("discarded=2");
                });
    }

    static class FailingListener {
        @QueueListener("orders")
        void handle(String element) throws IOException {
            throw new IOException();
        }
    }

    private String changeOverJmx(String... arguments) throws JMException {
        String[] signature =
                Stream.of(arguments).map(unused -> String.class.getName()).toArray(String[]::new);
        return String.valueOf(server.invoke(bean(), "change", arguments, signature));
    }

    @Test
    void noConsumerIsStartedOnceTheContextHasStopped() {
        failing("fastqueue.queues.orders.listener.auto-startup=false").run(context -> {
            JmxOperations endpoint = context.getBean(JmxOperations.class);
            context.stop();

            assertThat(endpoint.change("orders", null, null, null, "start", null, null, null, null)
                            .getStatus())
                    .isEqualTo(503);
            assertThat(listeners(context).of("orders").state()).isEqualTo(QueueConsumer.State.STOPPED);

            context.start();
            endpoint.change("orders", null, null, null, "start", null, null, null, null);
            assertThat(listeners(context).of("orders").state()).isEqualTo(QueueConsumer.State.RUNNING);
        });
    }
}
