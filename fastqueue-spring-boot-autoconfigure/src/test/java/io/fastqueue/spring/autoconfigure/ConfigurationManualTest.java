package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.fastqueue.pipeline.StageOptions;
import io.fastqueue.spring.internal.properties.FastqueueProperties;
import io.fastqueue.spring.internal.properties.PipelineProperties;
import io.fastqueue.spring.internal.properties.PropertyBinder;
import io.fastqueue.spring.internal.properties.PropertyKeys;
import io.fastqueue.spring.internal.properties.QueueProperties;
import io.fastqueue.spring.internal.properties.WorkerProperties;
import java.io.File;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.core.env.StandardEnvironment;

/** Keeps the manual and the IDE metadata in step with the properties. */
class ConfigurationManualTest {

    private static Map<String, String> documented(String section) throws IOException {
        return Manual.page("configuration.md").section(section).rows().stream()
                .collect(Collectors.toMap(row -> row.get(0), row -> row.get(1)));
    }

    private static Map<String, Map<String, Object>> metadata() throws IOException {
        List<Map<String, Object>> properties =
                JsonPath.read(new File("target/classes/META-INF/spring-configuration-metadata.json"), "$.properties");
        return properties.stream()
                .collect(Collectors.toMap(property -> (String) property.get("name"), property -> property));
    }

    static Stream<Arguments> tables() {
        // The record has a listener's default for the batch size, and a stage gets its own from the core.
        return Stream.of(
                Arguments.of("Queue keys", QueueProperties.class, PropertyKeys.QUEUE, Map.of()),
                Arguments.of(
                        "Stage keys",
                        WorkerProperties.class,
                        PropertyKeys.STAGE,
                        Map.of("batch-size", "" + StageOptions.DEFAULT_BATCH_SIZE)));
    }

    private static Object bind(Class<?> type, Map<String, String> values) {
        Map<String, ConfigurationProperty> given = new HashMap<>();
        values.forEach((key, value) -> given.put(
                key, new ConfigurationProperty(ConfigurationPropertyName.of(key), value.replace("none", ""), null)));
        return new PropertyBinder(new StandardEnvironment()).bind(type, given);
    }

    @ParameterizedTest
    @MethodSource("tables")
    void aTableHasEveryKeyWithItsDefault(
            String section, Class<?> type, List<String> keys, Map<String, String> coreDefaults) throws IOException {
        Map<String, String> documented = documented(section);
        assertThat(documented).containsOnlyKeys(keys);

        Object fromTheManual = bind(type, documented);
        assertThat(fromTheManual).isEqualTo(bind(type, coreDefaults));
        assertThat(fromTheManual.toString().split("=null", -1))
                .hasSize(1
                        + (int) documented.values().stream()
                                .filter("none"::equals)
                                .count());
    }

    @Test
    void theKeysOfTheApplicationAreListedWithTheirDefaults() throws IOException {
        Map<String, Map<String, Object>> metadata = metadata();
        Map<String, String> documented = documented("Application keys");

        assertThat(documented.keySet())
                .containsAll(PropertyKeys.leaves(FastqueueProperties.class)
                        .filter(key -> !key.startsWith("defaults."))
                        .map("fastqueue."::concat)
                        .toList())
                .allSatisfy(
                        key -> assertThat(metadata.get(key).get("defaultValue")).hasToString(documented.get(key)));
    }

    @Test
    void theMetadataDescribesEveryKeyAndGivesTheTypesOfTheMaps() throws IOException {
        Map<String, Map<String, Object>> metadata = metadata();

        assertThat(Stream.concat(PropertyKeys.leaves(FastqueueProperties.class), Stream.of("queues", "pipelines")))
                .allSatisfy(key -> assertThat(
                                (String) metadata.get("fastqueue." + key).get("description"))
                        .as(key)
                        .endsWith("."));
        assertThat(metadata.keySet())
                .filteredOn(key -> key.startsWith("fastqueue.defaults."))
                .hasSameSizeAs(PropertyKeys.QUEUE);
        assertThat((String) metadata.get("fastqueue.queues").get("type")).contains(QueueProperties.class.getName());
        assertThat((String) metadata.get("fastqueue.pipelines").get("type"))
                .contains(PipelineProperties.class.getName());
    }
}
