package io.fastqueue.spring.autoconfigure;

import io.fastqueue.spring.internal.MonitoredQueues;
import io.fastqueue.spring.internal.actuate.FastqueueEndpoint;
import io.fastqueue.spring.internal.actuate.ui.CsrfTokens;
import io.fastqueue.spring.internal.actuate.ui.FastqueueUiEndpoint;
import io.fastqueue.spring.internal.monitor.QueueMonitor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.actuate.endpoint.web.WebEndpointsSupplier;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;

/** Adds the live page when Actuator is present and exposes {@code fastqueueui} over HTTP. */
@AutoConfiguration(after = FastqueueAutoConfiguration.class)
@ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
@ConditionalOnBean(MonitoredQueues.class)
public final class FastqueueUiAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
    FastqueueUiEndpoint fastqueueUiEndpoint(
            MonitoredQueues queues,
            QueueMonitor monitor,
            ObjectProvider<WebEndpointsSupplier> exposed,
            ObjectProvider<CsrfTokens> csrf) {
        // The page gets its own FastqueueEndpoint, since the bean exists only where that endpoint is exposed too.
        // The exposed endpoints are looked up late, since this is one of them.
        return new FastqueueUiEndpoint(
                new FastqueueEndpoint(queues, monitor)::all,
                () -> exposed.getObject().getEndpoints(),
                csrf.getIfAvailable(() -> CsrfTokens.NONE));
    }

    @Bean
    @ConditionalOnAvailableEndpoint(endpoint = FastqueueUiEndpoint.class, exposure = EndpointExposure.WEB)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(name = "org.springframework.security.web.csrf.CsrfToken")
    CsrfTokens fastqueueServletCsrfTokens() {
        return new CsrfTokens.Servlet();
    }

    @Bean
    @ConditionalOnAvailableEndpoint(endpoint = FastqueueUiEndpoint.class, exposure = EndpointExposure.WEB)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @ConditionalOnClass(name = "org.springframework.security.web.server.csrf.CsrfToken")
    CsrfTokens fastqueueReactiveCsrfTokens() {
        return new CsrfTokens.Reactive();
    }
}
