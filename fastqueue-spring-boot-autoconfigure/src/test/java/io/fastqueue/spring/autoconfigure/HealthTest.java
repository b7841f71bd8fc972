package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.LONG;
import static io.fastqueue.spring.autoconfigure.Contexts.listeners;
import static io.fastqueue.spring.autoconfigure.Contexts.push;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.mockito.AdditionalAnswers.delegatesTo;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.mock;

import com.jayway.jsonpath.JsonPath;
import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.QueueConsumer;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@ExtendWith(OutputCaptureExtension.class)
class HealthTest {

    private static final Handler<Object> FAILING = element -> {
        throw new IOException("No stock");
    };

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    static class Application {
        @Bean
        Contexts.Single listener() {
            return new Contexts.Single(FAILING);
        }
    }

    @Test
    void aBlockedListenerIsTheSameTroubleEverywhereAndLeavesTheDocumentedProbesUp(CapturedOutput output)
            throws Exception {
        String groups =
                Manual.page("operations.md").section("Health").examples("yaml").get(0);
        try (ConfigurableApplicationContext context = new SpringApplicationBuilder(Application.class)
                .web(WebApplicationType.SERVLET)
                .initializers(Contexts.yaml(groups))
                .run(
                        "--server.address=127.0.0.1",
                        "--server.port=0",
                        "--management.endpoints.web.exposure.include=health,fastqueue",
                        "--management.endpoint.health.show-details=always",
                        "--fastqueue.queues.orders.listener.max-dead-letters=1")) {
            Actuator actuator =
                    new Actuator(context.getEnvironment().getRequiredProperty("local.server.port", int.class));
            push(context, "orders", "a");
            await().atMost(LONG).until(() -> output.getAll().contains("is blocked"));

            HttpResponse<String> health = actuator.get("health");
            List<Map<String, String>> troubles =
                    JsonPath.read(actuator.get("fastqueue/orders").body(), "troubles");
            assertThat(troubles).singleElement().satisfies(trouble -> {
                assertThat(trouble).containsOnlyKeys("kind", "cause", "remedy").containsEntry("kind", "blocked");
                assertThat(trouble.get("remedy")).contains("fastqueue.queues.orders.listener.dead-letter-overflow");
            });
            assertThat(JsonPath.<Object>read(health.body(), "components.fastqueue.details.queues.orders.troubles"))
                    .isEqualTo(troubles);
            assertThat(health.body()).doesNotContain("No stock");
            assertThat(health.statusCode()).isEqualTo(503);
            assertThat(actuator.get("health/queues").statusCode()).isEqualTo(503);
            assertThat(actuator.get("health/liveness").statusCode()).isEqualTo(200);
            assertThat(actuator.get("health/readiness").statusCode()).isEqualTo(200);

            listeners(context).of("orders").deadLetters().discard();
            assertThat(actuator.get("health/queues").statusCode()).isEqualTo(200);
        }
        assertThat(output).containsOnlyOnce("is blocked");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void noPropertyIsNamedForAListenerBeanWhetherOrNotItsQueueIsABean(boolean queueIsBean) {
        IQueue<Object> queue = QueueBuilder.named("own").build();
        Listener<Object> listener = Listener.on(queue).deadLetterCapacity(1).handle(FAILING);
        ApplicationContextRunner runner = Contexts.runner().withBean(Listener.class, () -> listener);
        (queueIsBean ? runner.withBean("own", IQueue.class, () -> queue) : runner).run(context -> {
            queue.push("a");
            await().atMost(LONG).until(() -> listener.state() == QueueConsumer.State.BLOCKED);

            Health health = context.getBean(HealthIndicator.class).health();
            assertThat(health.getStatus()).isEqualTo(Status.DOWN);
            assertThat(JsonPath.<String>read(health.getDetails(), "queues.own.troubles[0].remedy"))
                    .contains("the listener bean's dead-letter-overflow");
        });
    }

    @Test
    void aQueueThatIsNoBeanHasTheTroublesOfAnyOther(CapturedOutput output) {
        IQueue<Object> queue = QueueBuilder.named("own").capacity(8192).build();
        Listener<Object> listener = Listener.on(queue).handle(element -> {});
        Contexts.runner().withBean(Listener.class, () -> listener).run(context -> {
            listener.pause();
            queue.tryPushBulk(Collections.nCopies(20_000, "a"));
            await().atMost(LONG).until(() -> output.getAll().contains("Queue 'own' refused"));

            Health health = context.getBean(HealthIndicator.class).health();
            assertThat(JsonPath.<List<String>>read(health.getDetails(), "queues.own.troubles[*].kind"))
                    .contains("refusing");
        });
    }

    @Test
    @SuppressWarnings("unchecked")
    void aBlockedListenerIsDownEvenIfItsQueueGivesNoStatistics() {
        IQueue<Object> queue =
                mock(IQueue.class, delegatesTo(QueueBuilder.named("own").build()));
        doThrow(UnsupportedOperationException.class).when(queue).stats();
        Listener<Object> listener = Listener.on(queue).deadLetterCapacity(1).handle(FAILING);
        Contexts.runner()
                .withBean("own", IQueue.class, () -> queue)
                .withBean(Listener.class, () -> listener)
                .run(context -> {
                    queue.push("a");
                    await().atMost(LONG).until(() -> listener.state() == QueueConsumer.State.BLOCKED);

                    Health health = context.getBean(HealthIndicator.class).health();
                    assertThat(health.getStatus()).isEqualTo(Status.DOWN);
                    assertThat(JsonPath.<Map<String, Object>>read(health.getDetails(), "queues.own"))
                            .containsOnlyKeys("troubles", "listener");
                });
    }
}
