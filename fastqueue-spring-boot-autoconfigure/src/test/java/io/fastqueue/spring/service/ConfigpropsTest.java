package io.fastqueue.spring.service;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import io.fastqueue.CQueue;
import io.fastqueue.IQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.autoconfigure.FastqueueAutoConfiguration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.boot.actuate.context.properties.ConfigurationPropertiesReportEndpoint;
import org.springframework.boot.actuate.endpoint.Show;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.context.ConfigurationPropertiesAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.SystemEnvironmentPropertySource;

class ConfigpropsTest {

    static class Beans {
        @Bean
        IQueue<String> own() {
            return new CQueue<>(9000);
        }

        @Bean
        Pipeline logs(IQueue<String> mail) {
            return Pipeline.from("logs", mail).sink("store", line -> {}, stage -> stage.workers(3));
        }
    }

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(FastqueueAutoConfiguration.class))
            .withConfiguration(AutoConfigurations.of(ConfigurationPropertiesAutoConfiguration.class))
            .withUserConfiguration(Beans.class)
            .withInitializer(context -> context.getEnvironment()
                    .getPropertySources()
                    .addFirst(new SystemEnvironmentPropertySource(
                            "test-systemEnvironment", Map.of("FASTQUEUE_QUEUES_AUDIT_EVENTS_MAX_BYTES", "1KB"))))
            .withPropertyValues(
                    "fastqueue.shutdown-timeout=5",
                    "fastqueue.defaults.capacity=10000",
                    "fastqueue.defaults.listener.concurrency=2",
                    "fastqueue.queues.audit-events.type=java.lang.String",
                    "fastqueue.queues.audit-events.rate=${limit:500}",
                    "fastqueue.queues.mail=",
                    "fastqueue.pipelines.logs.stages.store.retry.max-attempts=4");

    private static DocumentContext report(ApplicationContext context, Show show) {
        ConfigurationPropertiesReportEndpoint endpoint = new ConfigurationPropertiesReportEndpoint(List.of(), show);
        endpoint.setApplicationContext(context);
        return JsonPath.parse(endpoint.configurationPropertiesWithPrefix("fastqueue")
                .getContexts()
                .get(context.getId())
                .getBeans()
                .get("fastqueueProperties")
                .getProperties());
    }

    private static Map<String, Object> section(ApplicationContext context, String path) {
        return report(context, Show.ALWAYS).read(path);
    }

    @Test
    void aQueueShowsItsOwnInheritedAndBuiltInValues() {
        runner.run(context -> {
            assertThat(section(context, "$")).containsEntry("shutdownTimeout", "PT5S");
            assertThat(section(context, "queues")).containsOnlyKeys("audit-events", "mail", "own");
            assertThat(section(context, "queues.audit-events"))
                    .containsEntry("type", "java.lang.String")
                    .containsEntry("rate", 500.0)
                    .containsEntry("maxBytes", "1024B")
                    .containsEntry("capacity", 10000)
                    .containsEntry("overflow", "REJECT");
            assertThat(section(context, "queues.mail.listener"))
                    .containsEntry("concurrency", 2)
                    .containsEntry("autoStartup", true)
                    .doesNotContainKeys("workers", "linkCapacity");
        });
    }

    @Test
    void noDefaultIsShownWhereCodeDecides() {
        runner.run(context -> {
            assertThat(section(context, "queues.own")).containsOnlyKeys("listener");
            assertThat(section(context, "pipelines.logs.stages.store"))
                    .isEqualTo(Map.of("retry", Map.of("maxAttempts", 4)));
        });
    }

    @Test
    void valuesAreHiddenLikeAnyOthers() {
        runner.run(context -> assertThat(report(context, Show.NEVER).<String>read("queues.mail.capacity"))
                .isEqualTo("******"));
    }
}
