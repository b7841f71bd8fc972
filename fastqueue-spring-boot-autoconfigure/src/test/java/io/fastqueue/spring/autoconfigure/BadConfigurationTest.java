package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.failure;
import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static io.fastqueue.spring.autoconfigure.Contexts.variables;
import static io.fastqueue.spring.autoconfigure.Contexts.yaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fastqueue.spring.internal.QueueConfigurationException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

class BadConfigurationTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            capacity       | 8191          | from 8192 to 1073741824
            capacity       | 0             | from 8192 to 1073741824
            capacity       | 1073741825    | from 8192 to 1073741824
            capacity       | 99999999999   | from 8192 to 1073741824
            capacity       | 8192.5        | a whole number
            capacity       | ${missing}    | a whole number
            rate           | -1            | such as 500 or 0.5
            rate           | 100/s         | such as 500 or 0.5
            rate           | 0,5           | such as 500 or 0.5
            rate           | 10d           | such as 500 or 0.5
            rate           | NaN           | such as 500 or 0.5
            rate           | Infinity      | such as 500 or 0.5
            burst          | -1            | a whole number
            burst          | 0.5           | a whole number
            max-bytes      | 32MiB         | B, KB, MB, GB or TB
            max-bytes      | 1.5GB         | B, KB, MB, GB or TB
            max-bytes      | -1MB          | B, KB, MB, GB or TB
            max-bytes      | 99999999999TB | B, KB, MB, GB or TB
            implementation | disruptor     | one of cqueue, stdqueue, disk, jdbc, kafka
            overflow       | drop          | one of reject, block, drop-oldest
            type           | com.acme.Nope | the full name of a class
            sizer          | missing       | ToLongFunction
            sizer          | environment   | is not a ToLongFunction
            propagate-context           | maybe       | true or false
            listener.concurrency        | 0           | a whole number from 1
            listener.batch-size         | 2000000     | from 1 to 1000000
            listener.linger             | -1ms        | a duration of 0 or more
            listener.linger             | soon        | such as 100ms
            listener.timeout            | -1s         | a duration of 0 or more
            listener.rate-per-key       | 20/s        | such as 500 or 0.5
            listener.burst-per-key      | -1          | a whole number
            listener.dead-letter-overflow | drop      | one of block, drop-oldest
            listener.max-dead-letters   | 0           | a whole number from 1
            listener.retry.max-attempts | 0           | a whole number from 1
            listener.retry.backoff      | -1s         | a duration of 0 or more
            listener.retry.bakoff       | 1s          | Did you mean 'backoff'?
            listener.workers            | 2           | concurrency, batch-size, linger, timeout, rate-per-key, burst-per-key, coalesce, retry, max-dead-letters, dead-letter-overflow, recoverer, thread-factory.
            listener.retry              | 3           | max-attempts, backoff, max-backoff
            capcity        | 9000          | Did you mean 'capacity'?
            max-byte       | 1KB           | Did you mean 'max-bytes'?
            colour         | red           | implementation, capacity, rate, burst, max-bytes
            rate.limit     | 5             | Give 'fastqueue.queues.orders.rate' a single value
            """)
    void theReportNamesKeyValueLineAndWhatIsAllowed(String key, String value, String allowed) {
        assertThat(failure(Contexts.ordersWith(key + ": " + value)))
                .contains(
                        "Property: fastqueue.queues.orders." + key,
                        "Value: \"" + value + '"',
                        "[application.yml] - 4:",
                        allowed);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            fastqueue.queue.orders.capacity | Did you mean 'queues'?
            fastqueue.default.capacity      | Did you mean 'defaults'?
            fastqueue.defaults.capcity      | Did you mean 'capacity'?
            fastqueue.queues.orders         | takes keys, not a value
            fastqueue.queues[0]             | takes keys, not a value
            fastqueue.queues                | takes keys, not a value
            """)
    void aKeyInTheWrongPlaceIsReported(String key, String advice) {
        assertThat(failure(runner(key + "=9000"))).contains("Property: " + key, advice);
    }

    @Test
    void aBadShutdownTimeoutIsReported() {
        assertThat(failure(runner("fastqueue.shutdown-timeout=-1s")))
                .contains("Property: fastqueue.shutdown-timeout", "a duration of 0 or more");
    }

    @Test
    void aBadDefaultIsReportedEvenIfNoQueueUsesIt() {
        assertThat(failure(runner("fastqueue.defaults.capacity=100", "fastqueue.queues.orders.capacity=9000")))
                .contains("Property: fastqueue.defaults.capacity");
    }

    @Test
    void aPlaceholderIsShownWithItsValue() {
        assertThat(failure(Contexts.ordersWith("capacity: ${slots}").withPropertyValues("slots=123")))
                .contains("${slots}", "'123' is not a valid capacity");
    }

    @Test
    void aBadValueInAVariableNamesTheVariable() {
        assertThat(failure(runner().withInitializer(variables(Map.of("FASTQUEUE_QUEUES_ORDERS_MAX_BYTES", "lots")))))
                .contains("Property: fastqueue.queues.orders.max-bytes", "FASTQUEUE_QUEUES_ORDERS_MAX_BYTES");
    }

    @ParameterizedTest
    @ValueSource(strings = {"fastqueue.queues.orders.max-bytes", "fastqueue.defaults.max-bytes"})
    void aByteLimitOnATypeThatCannotBeSizedIsReportedEvenWhenLazy(String key) {
        assertThat(failure(runner(key + "=1MB", "fastqueue.queues.orders.type=" + Contexts.ORDER)
                        .withBean(LazyInitializationBeanFactoryPostProcessor.class)))
                .contains("Property: " + key, "1MB", Contexts.ORDER, "fastqueue.queues.orders.sizer");
    }

    @Test
    void aSizerForAnotherTypeIsReported() {
        assertThat(failure(runner(
                                "fastqueue.queues.audit.sizer=orderSizer",
                                "fastqueue.queues.audit.type=" + Contexts.AUDIT)
                        .withUserConfiguration(PropertiesTest.OrderSizer.class)))
                .contains("Property: fastqueue.queues.audit.sizer", Contexts.ORDER, Contexts.AUDIT);
    }

    @ParameterizedTest
    @ValueSource(strings = {"audit-events", "auditEvents"})
    void aNameThatBelongsToAnUnrelatedBeanIsReported(String bean) {
        assertThat(failure(runner().withInitializer(yaml("fastqueue.queues.audit-events:"))
                        .withBean(bean, StringBuilder.class, StringBuilder::new)))
                .contains(
                        "Property: fastqueue.queues.audit-events",
                        "[application.yml] - 1:",
                        "'" + bean + "'",
                        "java.lang.StringBuilder",
                        "Rename");
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void bootPrintsTheReport(@TempDir Path config, CapturedOutput output) throws IOException {
        Path file = Files.writeString(
                config.resolve("application.yml"), "fastqueue:\n  queues:\n    orders:\n      capcity: 9000\n");
        assertThatThrownBy(() -> new SpringApplicationBuilder(FastqueueAutoConfiguration.class)
                        .web(WebApplicationType.NONE)
                        .run("--spring.config.location=" + file.toUri()))
                .hasRootCauseInstanceOf(QueueConfigurationException.class);
        assertThat(output)
                .contains("APPLICATION FAILED TO START", "application.yml] - 4:16", "Did you mean 'capacity'?");
    }

    @Test
    void aRateThatRoundsToZeroIsNotTakenForNoLimit() {
        assertThat(failure(runner("fastqueue.queues.orders.rate=1e-400"))).contains("'1e-400' is not a valid rate");
    }
}
