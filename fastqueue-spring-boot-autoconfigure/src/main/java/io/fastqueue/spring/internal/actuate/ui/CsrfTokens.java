package io.fastqueue.spring.internal.actuate.ui;

import java.util.Map;
import org.springframework.security.web.csrf.CsrfToken;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Gives the page the headers that take a write past Spring Security's CSRF protection. Each web stack has a class of
 * its own, so that only the libraries of the one in use are loaded.
 */
public interface CsrfTokens {

    /** For an application without Spring Security. */
    CsrfTokens NONE = Map::of;

    /** Returns the body of the answer: a map of headers for the current request's user, or a publisher of one. */
    Object headers();

    /** Reads the token that Spring Security's filter has left in the request. */
    final class Servlet implements CsrfTokens {

        @Override
        public Object headers() {
            Object attribute = RequestContextHolder.currentRequestAttributes()
                    .getAttribute(CsrfToken.class.getName(), RequestAttributes.SCOPE_REQUEST);
            return attribute instanceof CsrfToken token ? Map.of(token.getHeaderName(), token.getToken()) : Map.of();
        }
    }

    /** Reads the token from the exchange, which Spring Security puts in Reactor's context. */
    final class Reactive implements CsrfTokens {

        private static final String ATTRIBUTE = org.springframework.security.web.server.csrf.CsrfToken.class.getName();

        @Override
        public Object headers() {
            return Mono.deferContextual(
                            context -> Mono.justOrEmpty(context.<ServerWebExchange>getOrEmpty(ServerWebExchange.class)))
                    .flatMap(exchange -> exchange.getAttributeOrDefault(
                            ATTRIBUTE, Mono.<org.springframework.security.web.server.csrf.CsrfToken>empty()))
                    .map(token -> Map.of(token.getHeaderName(), token.getToken()))
                    .defaultIfEmpty(Map.of());
        }
    }
}
