package io.fastqueue.spring.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.spring.autoconfigure.FastqueueAutoConfiguration;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.listener.QueueListeners;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.context.SecurityContextImpl;

class SecurityContextTest {

    static class Shipping {
        final List<String> users = new CopyOnWriteArrayList<>();

        @QueueListener("orders")
        void ship(String order) {
            Authentication user = SecurityContextHolder.getContext().getAuthentication();
            users.add(user == null ? "nobody" : user.getName());
        }
    }

    record Checkout(IQueue<String> orders) {}

    @AfterEach
    void logOut() {
        SecurityContextHolder.clearContext();
    }

    private static void logIn(String user) {
        SecurityContextHolder.setContext(new SecurityContextImpl(new TestingAuthenticationToken(user, "")));
    }

    @ParameterizedTest
    @CsvSource({"true, ada bob nobody", "false, nobody nobody nobody"})
    void aHandlerRunsAsTheUserOfThePushOnlyUnderPropagateContext(boolean propagate, String expected) {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(FastqueueAutoConfiguration.class))
                .withPropertyValues("fastqueue.queues.orders.propagate-context=" + propagate)
                .withBean(Shipping.class)
                .withBean(Checkout.class)
                .run(context -> {
                    IQueue<String> orders = context.getBean(Checkout.class).orders();
                    logIn("ada");
                    assertThat(orders.push("first")).isTrue();
                    logIn("bob");
                    assertThat(orders.push("second")).isTrue();
                    logOut();
                    assertThat(orders.push("third")).isTrue();

                    assertThat(context.getBean(QueueListeners.class).awaitIdle(Duration.ofMinutes(1)))
                            .isTrue();
                    assertThat(String.join(" ", context.getBean(Shipping.class).users))
                            .isEqualTo(expected);
                });
    }
}
