package io.fastqueue.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.fastqueue.CQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.pipeline.StageOptions;
import io.fastqueue.spring.internal.properties.FastqueueProperties;
import io.fastqueue.spring.internal.properties.PipelineProperties;
import io.fastqueue.spring.internal.properties.PropertyBinder;
import io.fastqueue.spring.internal.properties.PropertyKeys;
import io.fastqueue.spring.internal.properties.QueueProperties;
import io.fastqueue.spring.internal.properties.StageProperties;
import io.fastqueue.spring.internal.properties.WorkerTuning;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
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

    /** Binds the values of a table, in which "none" leaves a key unset. */
    private static <T> T bind(Class<T> type, Map<String, String> values) {
        return new PropertyBinder(new StandardEnvironment()).bind(type, given(values));
    }

    private static Map<String, ConfigurationProperty> given(Map<String, String> values) {
        Map<String, ConfigurationProperty> given = new HashMap<>();
        values.forEach((key, value) -> {
            if (!value.equals("none")) {
                given.put(key, new ConfigurationProperty(ConfigurationPropertyName.of(key), value, null));
            }
        });
        return given;
    }

    private static void assertOnlyNoneIsNull(Object bound, Map<String, String> documented) {
        assertThat(bound.toString().split("=null", -1)).hasSize(1 + Collections.frequency(documented.values(), "none"));
    }

    @Test
    void theQueueTableHasEveryKeyWithItsDefault() throws IOException {
        Map<String, String> documented = documented("Queue keys");
        assertThat(documented).containsOnlyKeys(PropertyKeys.QUEUE);

        QueueProperties fromTheManual = bind(QueueProperties.class, documented);
        assertThat(fromTheManual).isEqualTo(bind(QueueProperties.class, Map.of()));
        assertOnlyNoneIsNull(fromTheManual, documented);
    }

    /** A stage's defaults are those of the core, so setting each key to its documented default must change nothing. */
    @Test
    void theStageTableHasEveryKeyWithItsDefault() throws IOException {
        Map<String, String> documented = documented("Stage keys");
        assertThat(documented).containsOnlyKeys(PropertyKeys.STAGE);

        StageProperties fromTheManual = bind(StageProperties.class, documented);
        WorkerTuning tuning = new WorkerTuning(new StandardEnvironment(), new DefaultListableBeanFactory());
        assertThat(stageOptions(stage -> tuning.applyToStage(given(documented), stage)))
                .usingRecursiveComparison()
                .isEqualTo(stageOptions(stage -> {}));
        assertOnlyNoneIsNull(fromTheManual, documented);
    }

    private static StageOptions<?> stageOptions(Consumer<StageOptions<?>> changes) {
        List<StageOptions<?>> changed = new ArrayList<>();
        Pipeline.from("p", new CQueue<>(8192))
                .sink("s", element -> {}, stage -> stage.key(Function.identity()))
                .tune("s", changes.andThen(changed::add));
        return changed.get(0);
    }

    @Test
    void theMetadataHasTheRetryDefaultsOfTheManual() throws IOException {
        Map<String, Map<String, Object>> metadata = metadata();
        Map<String, String> documented = documented("Queue keys");

        assertThat(List.of("listener.retry.max-attempts", "listener.retry.backoff", "listener.retry.max-backoff"))
                .allSatisfy(key -> assertThat(
                                metadata.get("fastqueue.defaults." + key).get("defaultValue"))
                        .hasToString(documented.get(key)));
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
