package io.fastqueue.spring.autoconfigure;

import org.springframework.boot.WebApplicationType;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

class EndpointOverWebFluxTest extends EndpointOverHttp {

    static class SignIn implements WebFilter {
        @Override
        public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
            String role = exchange.getRequest().getHeaders().getFirst(ROLE);
            Mono<Void> answer = chain.filter(exchange);
            return role == null
                    ? answer
                    : answer.contextWrite(ReactiveSecurityContextHolder.withAuthentication(userWith(role)));
        }
    }

    @Override
    WebApplicationType stack() {
        return WebApplicationType.REACTIVE;
    }

    @Override
    Class<?> signIn() {
        return SignIn.class;
    }

    /** WebFlux itself refuses a body over 256 KB. */
    @Override
    int statusForAMegabyte() {
        return 413;
    }
}
