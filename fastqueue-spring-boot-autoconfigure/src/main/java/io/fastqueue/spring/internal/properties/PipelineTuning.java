package io.fastqueue.spring.internal.properties;

import static io.fastqueue.spring.internal.properties.PropertyKeys.STAGE;
import static io.fastqueue.spring.internal.properties.PropertyKeys.fold;
import static io.fastqueue.spring.internal.properties.PropertyKeys.isSame;

import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.internal.QueueConfigurationException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.core.env.Environment;

/** Applies the keys under {@code fastqueue.pipelines}. A stage keeps what its code says wherever no key is set. */
public final class PipelineTuning {

    private static final ConfigurationPropertyName PIPELINES = ConfigurationPropertyName.of("fastqueue.pipelines");
    private static final int PIPELINE_INDEX = 2;
    private static final int STAGE_INDEX = 4;
    private static final Log log = LogFactory.getLog(PipelineTuning.class);

    private final PropertyBinder binder;
    private final WorkerTuning workers;

    public PipelineTuning(Environment environment, WorkerTuning workers) {
        this.binder = new PropertyBinder(environment);
        this.workers = workers;
    }

    /** Throws a {@link QueueConfigurationException} if a property names a pipeline or stage that is not among these. */
    public void checkNames(Collection<Pipeline> pipelines) {
        ofPipelines(binder.properties()).forEach(property -> checkProperty(property, pipelines));
        ofPipelines(binder.variables()).forEach(variable -> checkVariable(variable, pipelines));
    }

    private static Stream<ConfigurationProperty> ofPipelines(List<ConfigurationProperty> properties) {
        return properties.stream().filter(property -> PIPELINES.isAncestorOf(property.getName()));
    }

    private static void checkProperty(ConfigurationProperty property, Collection<Pipeline> pipelines) {
        ConfigurationPropertyName name = property.getName();
        String written = name.getElement(PIPELINE_INDEX, Form.ORIGINAL);
        Pipeline pipeline = pipelines.stream()
                .filter(each -> fold(each.name()).equals(fold(written)))
                .findFirst()
                .orElseThrow(() -> QueueConfigurationException.of(
                        property,
                        "There is no pipeline named '" + written + "'.",
                        "Use the name that a Pipeline bean was given in Pipeline.from: one of "
                                + pipelines.stream().map(Pipeline::name).toList() + "."));
        if (name.getNumberOfElements() > STAGE_INDEX) {
            String stage = name.getElement(STAGE_INDEX, Form.ORIGINAL);
            if (pipeline.stageNames().stream().noneMatch(each -> fold(each).equals(fold(stage)))) {
                throw QueueConfigurationException.of(
                        property,
                        "The pipeline '" + pipeline.name() + "' has no stage '" + stage + "'.",
                        "Name one of " + pipeline.stageNames() + ".");
            }
        }
    }

    /** An unknown variable without {@code _STAGES_} is only logged, since Kubernetes makes variables from service names. */
    private static void checkVariable(ConfigurationProperty variable, Collection<Pipeline> pipelines) {
        boolean known = pipelines.stream()
                .flatMap(pipeline -> pipeline.stageNames().stream().map(stage -> prefixOf(pipeline, stage)))
                .anyMatch(prefix -> STAGE.stream().anyMatch(key -> isSame(prefix + key, variable.getName())));
        if (!known && variable.getName().toString().contains(".stages.")) {
            List<String> stages = pipelines.stream()
                    .map(each -> each.name() + ": " + each.stageNames())
                    .toList();
            throw QueueConfigurationException.of(
                    variable,
                    "The variable names no key of a pipeline's stage.",
                    "The stages are " + stages + ", and the keys " + STAGE + ".");
        } else if (!known) {
            log.warn("Ignoring " + variable.getOrigin() + ": it names no key of a pipeline's stage.");
        }
    }

    /** Tunes a pipeline that has not run. */
    public void apply(Pipeline pipeline) {
        workers.chooseThreads(pipeline);
        for (String stage : pipeline.stageNames()) {
            Map<String, ConfigurationProperty> given = keysOf(pipeline, stage, binder);
            if (given.containsKey("link-capacity")
                    && stage.equals(pipeline.stageNames().get(0))) {
                throw QueueConfigurationException.of(
                        given.get("link-capacity"),
                        "'" + stage + "' is the first stage of pipeline '" + pipeline.name() + "', so it has no link.",
                        "Remove the key, and set the capacity of the pipeline's queue.");
            }
            pipeline.tune(stage, options -> {
                if (!options.hasKey()) {
                    workers.refuseLimitsPerKey(
                            given,
                            "stage '" + stage + "' of pipeline '" + pipeline.name() + "'",
                            "Give it one in the code, such as stage -> stage.key(Event::host). To limit the whole stage, set "
                                    + prefixOf(pipeline, stage) + ".rate instead.");
                }
                workers.applyToStage(given, options);
            });
        }
    }

    /** Returns the properties that are set for a stage, by key. */
    static Map<String, ConfigurationProperty> keysOf(Pipeline pipeline, String stage, PropertyBinder binder) {
        return binder.find(ConfigurationPropertyName.adapt(prefixOf(pipeline, stage), '.'), STAGE, Map.of());
    }

    private static String prefixOf(Pipeline pipeline, String stage) {
        return PIPELINES + element(pipeline.name()) + ".stages" + element(stage);
    }

    /** Returns a name as it is written in a key, where one with dots or other special characters needs brackets. */
    private static String element(String name) {
        return name.matches("[\\w-]+") ? "." + name : "[" + name + "]";
    }
}
