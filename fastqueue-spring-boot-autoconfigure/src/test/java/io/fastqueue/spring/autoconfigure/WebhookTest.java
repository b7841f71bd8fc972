package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.LONG;
import static io.fastqueue.spring.autoconfigure.Contexts.deliver;
import static io.fastqueue.spring.autoconfigure.Contexts.listeners;
import static io.fastqueue.spring.autoconfigure.Contexts.push;
import static io.fastqueue.spring.autoconfigure.Contexts.runner;
import static io.fastqueue.spring.autoconfigure.Contexts.yaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.RetryLaterException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;
import org.slf4j.MDC;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClient;

/** Sends webhooks to a partner that fails in every usual way, with nothing but properties and a short handler. */
@Tag("long")
class WebhookTest {

    private static final String PROPERTIES = """
            fastqueue.queues.hooks:
              propagate-context: true
              listener:
                concurrency: 2
                timeout: 1s
                rate-per-key: 20
                burst-per-key: 1
                retry:
                  max-attempts: 1000
                  backoff: 20ms
                  max-backoff: 100ms
                  not-on: [org.springframework.web.client.HttpClientErrorException]
            """;

    private static final List<String> TENANTS = List.of("hanging", "limited", "broken", "invalid", "healthy");

    record Hook(String tenant, int id) {}

    record Webhooks(RestClient partner) {
        @QueueListener(value = "hooks", key = "tenant")
        void send(Hook hook) {
            try {
                partner.post()
                        .uri("/{tenant}/{id}", hook.tenant(), hook.id())
                        .retrieve()
                        .toBodilessEntity();
            } catch (HttpClientErrorException.TooManyRequests e) {
                long seconds = Long.parseLong(e.getResponseHeaders().getFirst("Retry-After"));
                throw new RetryLaterException(Duration.ofSeconds(seconds));
            }
        }
    }

    private static ApplicationContextRunner sendingTo(WebhookPartner partner) {
        RestClient client = RestClient.builder()
                .baseUrl(partner.url())
                .requestFactory(new JdkClientHttpRequestFactory())
                .build();
        return runner().withInitializer(yaml(PROPERTIES)).withBean(Webhooks.class, () -> new Webhooks(client));
    }

    private static List<Integer> ids(int from, int to) {
        return IntStream.range(from, to).boxed().toList();
    }

    /** Queues all of one tenant ahead of all of the next, so the healthy one comes last. */
    private static void pushForAll(ApplicationContext context, List<Integer> ids) {
        TENANTS.forEach(tenant -> ids.forEach(id -> push(context, "hooks", new Hook(tenant, id))));
    }

    @Test
    void allButThe400sArriveInOrderAndNoTenantWaitsForAnother() throws IOException {
        CountDownLatch mended = new CountDownLatch(1);
        List<String> hung = new CopyOnWriteArrayList<>();
        Set<String> tried = ConcurrentHashMap.newKeySet();
        WebhookPartner.Script script = (tenant, id) -> {
            tried.add(tenant);
            boolean failing = mended.getCount() > 0;
            if (failing && tenant.equals("hanging")) {
                hung.add(tenant);
                mended.await();
            }
            return switch (tenant) {
                case "limited" -> failing ? 429 : 200;
                case "broken" -> failing ? 500 : 200;
                case "invalid" -> id % 10 == 0 ? 400 : 200;
                default -> 200;
            };
        };
        try (WebhookPartner partner = new WebhookPartner(script)) {
            sendingTo(partner).run(context -> {
                // Three tenants fail until the other two are done, which two workers manage only if neither waits.
                pushForAll(context, ids(0, 22));
                await().atMost(LONG)
                        .until(() -> partner.arrived("healthy").size() == 22
                                && partner.arrived("invalid").size() == 19
                                && hung.size() >= 2
                                && tried.containsAll(TENANTS));
                assertThat(TENANTS.subList(0, 3))
                        .allMatch(tenant -> partner.arrived(tenant).isEmpty());

                partner.down = true;
                pushForAll(context, ids(22, 25));
                mended.countDown();
                await().atMost(LONG).until(() -> partner.dropped.get() >= 10);
                partner.down = false;

                assertThat(listeners(context).awaitIdle(LONG)).isTrue();
                assertThat(listeners(context).<Hook>of("hooks").deadLetters().drain())
                        .allMatch(letter -> letter.error() instanceof HttpClientErrorException.BadRequest)
                        .map(DeadLetter::element)
                        .containsExactly(new Hook("invalid", 0), new Hook("invalid", 10), new Hook("invalid", 20));
            });
            assertThat(TENANTS)
                    .allSatisfy(tenant -> assertThat(partner.arrived(tenant))
                            .isEqualTo(ids(0, 25).stream()
                                    .filter(id -> !tenant.equals("invalid") || id % 10 != 0)
                                    .toList()));
        }
    }

    @Test
    void thePartnersMessageIsLoggedUnderTheTraceIdOfThePush() throws IOException {
        List<ILoggingEvent> lines = new CopyOnWriteArrayList<>();
        AppenderBase<ILoggingEvent> appender = new AppenderBase<>() {
            @Override
            protected void append(ILoggingEvent line) {
                line.prepareForDeferredProcessing();
                lines.add(line);
            }
        };
        Logger logger = (Logger) LoggerFactory.getLogger("io.fastqueue.worker");
        appender.start();
        logger.addAppender(appender);
        try (WebhookPartner partner = new WebhookPartner((tenant, id) -> 400)) {
            sendingTo(partner).run(context -> {
                MDC.put("traceId", "4bf92f35");
                deliver(context, "hooks", new Hook("secret", 1));
            });
        } finally {
            MDC.clear();
            logger.detachAppender(appender);
        }

        assertThat(lines)
                .extracting(
                        line -> line.getMDCPropertyMap().get("traceId"),
                        line -> line.getThrowableProxy().getMessage().contains("vat id missing"),
                        line -> line.getFormattedMessage().contains("secret"))
                .containsExactly(tuple("4bf92f35", true, false));
    }
}
