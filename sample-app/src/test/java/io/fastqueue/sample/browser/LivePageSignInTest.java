package io.fastqueue.sample.browser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.security.config.Customizer.withDefaults;

import io.fastqueue.worker.QueueConsumer.State;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.openqa.selenium.Keys;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configuration.EnableWebSecurity;
import org.springframework.security.config.annotation.web.reactive.EnableWebFluxSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.userdetails.MapReactiveUserDetailsService;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.server.SecurityWebFilterChain;

/**
 * The live page behind Spring Security's form sign-in, with its default CSRF protection. Everyone who signs in may see
 * the page, but the {@code fastqueue} endpoint is for operators.
 */
@Tag("long")
class LivePageSignInTest {

    private static final String ENDPOINT = "/actuator/fastqueue/**";

    @RegisterExtension
    static final Browser browser = new Browser();

    @EnableWebSecurity
    static class OnServlets {
        @Bean
        SecurityFilterChain rules(HttpSecurity http) {
            return http.authorizeHttpRequests(rules -> rules.requestMatchers(ENDPOINT)
                            .hasRole("operator")
                            .anyRequest()
                            .authenticated())
                    .formLogin(withDefaults())
                    .build();
        }

        @Bean
        InMemoryUserDetailsManager users() {
            return new InMemoryUserDetailsManager(user("operator"), user("viewer"));
        }
    }

    @EnableWebFluxSecurity
    static class OnWebFlux {
        @Bean
        SecurityWebFilterChain rules(ServerHttpSecurity http) {
            return http.authorizeExchange(rules -> rules.pathMatchers(ENDPOINT)
                            .hasRole("operator")
                            .anyExchange()
                            .authenticated())
                    .formLogin(withDefaults())
                    .build();
        }

        @Bean
        MapReactiveUserDetailsService users() {
            return new MapReactiveUserDetailsService(user("operator"), user("viewer"));
        }
    }

    static Stream<Arguments> stacks() {
        return Stream.of(
                Arguments.of("servlet", "server.servlet.context-path", OnServlets.class),
                Arguments.of("reactive", "spring.webflux.base-path", OnWebFlux.class));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("stacks")
    void writesForAnOperatorIsRefusedToAViewerAndSaysWhenTheSignInExpires(
            String stack, String contextPath, Class<?> security) {
        List<String> properties = List.of(
                "spring.main.web-application-type=" + stack,
                contextPath + "=/shop",
                PageApplication.WITH_ENDPOINT,
                PageApplication.WRITABLE);
        try (var application = PageApplication.start(properties, Webhooks.class, security)) {
            String page = PageApplication.origin(application) + "/shop/actuator/fastqueueui";
            Webhooks hooks = application.getBean(Webhooks.class);
            hooks.fail(3, 0);
            hooks.mended = true;

            signIn(page, "viewer");
            browser.click(".dead-letters summary");
            browser.awaitText("[data-field=note]", "Could not list", "status 403");
            browser.click("[data-field=control]");
            browser.awaitText(".notice p", "Could not pause hooks", "refuses");
            assertThat(hooks.listener().state()).isEqualTo(State.RUNNING);

            browser.forgetCookies();
            browser.awaitText(".outage", "sign-in has expired");
            browser.click("[data-field=control]");
            browser.awaitText(".notice p", "Could not pause hooks", "sign in again");

            signIn(page, "operator");
            assertThat(browser.run("""
                            return fetch('fastqueue/hooks', {
                              method: 'POST', headers: {'Content-Type': 'application/json'}, body: '{"action": "pause"}',
                            }).then(response => response.status)""")).as("a write without the CSRF token").isEqualTo(403L);
            browser.click(".dead-letters summary");
            browser.awaitText(".groups p", "3 × java.io.IOException");
            assertThat(browser.texts("body").get(0)).as("show-errors is never").doesNotContain(Webhooks.MESSAGE);
            browser.click(".groups [data-field=replay]");
            browser.awaitText(".notice p", "Replayed 3 dead letters");
            browser.eventually(() -> assertThat(hooks.delivered).hasSize(3));
        }
    }

    private static void signIn(String page, String user) {
        browser.open(page);
        browser.find("#username").sendKeys(user);
        browser.find("#password").sendKeys("password", Keys.ENTER);
        browser.awaitText(".status", "Live");
    }

    private static UserDetails user(String name) {
        return User.withUsername(name).password("{noop}password").roles(name).build();
    }
}
