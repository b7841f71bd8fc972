package com.acme;

import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.json.JsonParserFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;

/** Assertions that need nothing beyond the starter, so that no test library can hide a missing dependency. */
final class Checks {

    private static final Pattern BOOT_JAR = Pattern.compile("/spring-boot[a-z0-9-]*?-(\\d+\\.[^/]+)\\.jar");

    private final ApplicationContext context;
    private final Environment environment;

    Checks(ApplicationContext context) {
        this.context = context;
        this.environment = context.getEnvironment();
    }

    static void expect(String what, Object expected, Object actual) {
        if (!Objects.equals(expected, actual)) {
            throw new AssertionError(what + ": expected " + expected + " but was " + actual);
        }
        System.out.println(what + ": " + actual);
    }

    /** The application runs on the Boot and the web stack that its POM chose, and the starter brought no other. */
    void platform() {
        String boot = environment.getRequiredProperty("expected.boot");
        expect("Boot version", boot, SpringBootVersion.getVersion());
        expect("versions of all Boot jars", Set.of(boot), bootJarVersions());
        expect("web stack", environment.getRequiredProperty("expected.web"), webStack());
    }

    boolean hasWebServer() {
        return environment.containsProperty("local.server.port");
    }

    /** Actuator shows the one order that has passed through. */
    void actuator() throws IOException {
        expect("capacity", 10_000, json("fastqueue", "queues", "orders", "capacity"));
        expect("pushed", 1, json("fastqueue/orders", "pushed"));
        expect("listener", "running", json("fastqueue/orders", "listener", "state"));
        expect("capacity despite a name", 10_000, json("fastqueue/orders?name=shipped-ids", "capacity"));
        expect("dead letters", 0, json("fastqueue/orders/dead-letters?limit=5", "total"));
        expect("health", "UP", json("health", "status"));
        expect("fastqueue health", "UP", json("health", "components", "fastqueue", "status"));
        expect("page", true, get("fastqueueui").contains("<title>fastqueue</title>"));
    }

    private Set<String> bootJarVersions() {
        return Checks.class
                .getClassLoader()
                .resources("META-INF/MANIFEST.MF")
                .flatMap(url -> BOOT_JAR.matcher(url.toString()).results())
                .map(jar -> jar.group(1))
                .collect(Collectors.toSet());
    }

    private String webStack() {
        if (!hasWebServer()) {
            return "none";
        }
        return context.containsBean("dispatcherServlet") ? "servlet" : "reactive";
    }

    private Object json(String endpoint, String... path) throws IOException {
        Object value = JsonParserFactory.getJsonParser().parseMap(get(endpoint));
        for (String key : path) {
            value = Objects.requireNonNull(((Map<?, ?>) value).get(key), endpoint + " has no " + key);
        }
        return value;
    }

    /** Returns the body, or throws if the status is an error. */
    private String get(String endpoint) throws IOException {
        URI uri = URI.create(
                "http://127.0.0.1:" + environment.getProperty("local.server.port") + "/actuator/" + endpoint);
        try (InputStream body = uri.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            return new String(body.readAllBytes(), StandardCharsets.UTF_8);
        }
    }
}
