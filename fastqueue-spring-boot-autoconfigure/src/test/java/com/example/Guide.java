package com.example;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.springframework.boot.SpringApplication;

/**
 * A page of docs/guides, and the application that it shows. The application's Java is in this source tree, and must be the
 * page's. Its application.yml, its schema.sql and the curl commands are taken from the page itself.
 */
public final class Guide {

    /** What only the other tests of this module have put on the class path. */
    private static final String NOT_IN_THE_GUIDES = String.join(
            ",",
            "org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration",
            "org.springframework.modulith.events.config.EventExternalizationAutoConfiguration",
            "org.springframework.modulith.events.config.EventPublicationAutoConfiguration");

    private final String page;
    private final Class<?> application;
    private final Path folder;

    /** The folder holds the application's files, and names its H2 database, so several instances share both. */
    public Guide(String name, Class<?> application, Path folder) throws IOException {
        this.page = Files.readString(Path.of("../docs/guides", name));
        this.application = application;
        this.folder = folder;

        Path source = Path.of("src/test/java", application.getName().replace('.', '/') + ".java");
        assertThat(blocks("java")).first().isEqualTo(Files.readString(source));
        assertThat(blocks("xml")).singleElement().asString().containsIgnoringWhitespaces(starter());
    }

    /** Starts an instance on a free loopback port. The properties override those of the page. */
    public Instance start(String... properties) throws IOException {
        Path yaml = Files.writeString(
                folder.resolve("application.yml"), blocks("yaml").get(0));
        List<String> settings = new ArrayList<>(List.of(
                "spring.config.location=" + yaml.toUri(),
                "spring.main.banner-mode=off",
                "spring.autoconfigure.exclude=" + NOT_IN_THE_GUIDES,
                "spring.datasource.url=jdbc:h2:mem:" + folder.getFileName(),
                "server.address=127.0.0.1",
                "server.port=0",
                "management.endpoint.fastqueue.access=unrestricted"));
        for (String sql : blocks("sql")) {
            Path schema = Files.writeString(folder.resolve("schema.sql"), sql);
            settings.add("spring.sql.init.schema-locations=" + schema.toUri());
        }
        settings.addAll(List.of(properties));
        String[] arguments = settings.stream().map(setting -> "--" + setting).toArray(String[]::new);
        return new Instance(SpringApplication.run(application, arguments), String.join("", blocks("sh")));
    }

    public List<String> blocks(String language) {
        return Pattern.compile("(?s)```" + language + "\\R(.*?)```")
                .matcher(page)
                .results()
                .map(block -> block.group(1))
                .toList();
    }

    /** Returns the dependency on the starter, with the version that this build makes. */
    private static String starter() throws IOException {
        String version = Files.readString(Path.of("pom.xml")).split("</?version>", -1)[1];
        return "<artifactId>fastqueue-spring-boot-starter</artifactId><version>" + version + "</version>";
    }
}
