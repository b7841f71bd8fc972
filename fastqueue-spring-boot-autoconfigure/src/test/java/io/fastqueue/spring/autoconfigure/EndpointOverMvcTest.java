package io.fastqueue.spring.autoconfigure;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.security.Principal;
import org.springframework.boot.WebApplicationType;
import org.springframework.web.filter.OncePerRequestFilter;

class EndpointOverMvcTest extends EndpointOverHttp {

    static class SignIn extends OncePerRequestFilter {
        @Override
        protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
                throws ServletException, IOException {
            String role = request.getHeader(ROLE);
            HttpServletRequest signedIn = new HttpServletRequestWrapper(request) {
                @Override
                public Principal getUserPrincipal() {
                    return role == null ? null : userWith(role);
                }
            };
            chain.doFilter(signedIn, response);
        }
    }

    @Override
    WebApplicationType stack() {
        return WebApplicationType.SERVLET;
    }

    @Override
    Class<?> signIn() {
        return SignIn.class;
    }

    @Override
    int statusForAMegabyte() {
        return 400;
    }
}
