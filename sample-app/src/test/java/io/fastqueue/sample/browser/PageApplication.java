package io.fastqueue.sample.browser;

import java.util.List;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;

/** An application on a free loopback port that exposes the live page, and has nothing of the sample's. */
@EnableAutoConfiguration
class PageApplication {

    static final String WITH_ENDPOINT = "management.endpoints.web.exposure.include=fastqueueui,fastqueue";
    static final String WRITABLE = "management.endpoint.fastqueue.access=unrestricted";

    static ConfigurableApplicationContext start(List<String> properties, Class<?>... sources) {
        return new SpringApplicationBuilder(PageApplication.class)
                .sources(sources)
                .properties(
                        "spring.config.name=not-the-samples",
                        "spring.autoconfigure.exclude=" + DataSourceAutoConfiguration.class.getName(),
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "server.shutdown=immediate",
                        "management.endpoints.web.exposure.include=fastqueueui")
                .properties(properties.toArray(String[]::new))
                .run();
    }

    static String origin(ConfigurableApplicationContext application) {
        return "http://127.0.0.1:" + application.getEnvironment().getRequiredProperty("local.server.port");
    }
}
