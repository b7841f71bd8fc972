package io.fastqueue.spring;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.fastqueue.internal.backend.KeyBacklog;
import io.fastqueue.worker.internal.Causes;
import io.fastqueue.worker.internal.DecoratedTask;
import io.fastqueue.worker.internal.FailureLog;
import io.fastqueue.worker.internal.Leftovers;
import io.fastqueue.worker.internal.deadletter.DeadLetterCatalog;
import io.fastqueue.worker.internal.deadletter.DeadLetterSelection;
import io.fastqueue.worker.internal.deadletter.DeadLetterSummary;
import io.fastqueue.worker.internal.durable.DurableSource;
import io.fastqueue.worker.internal.plan.Plan;
import io.fastqueue.worker.internal.stats.Samples;
import io.fastqueue.worker.internal.stats.StageSnapshot;
import io.fastqueue.worker.internal.stats.Tally;
import io.fastqueue.worker.internal.stats.Timed;
import io.fastqueue.worker.internal.stats.Timings;
import io.fastqueue.worker.internal.stats.UtilizationTracker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

    private static final JavaClasses MODULE = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("io.fastqueue.spring");

    @Test
    void packagesDependOnlyOnThoseBelowThem() {
        layeredArchitecture()
                .consideringAllDependencies()
                .ensureAllClassesAreContainedInArchitecture()
                .layer("autoconfigure")
                .definedBy("io.fastqueue.spring.autoconfigure")
                .layer("actuate")
                .definedBy("io.fastqueue.spring.internal.actuate..")
                .layer("metrics")
                .definedBy("io.fastqueue.spring.internal.metrics")
                .layer("listener")
                .definedBy("io.fastqueue.spring.listener..")
                .layer("producer")
                .definedBy("io.fastqueue.spring.internal.producer")
                .layer("monitor")
                .definedBy("io.fastqueue.spring.internal.monitor")
                .layer("kafka")
                .definedBy("io.fastqueue.spring.kafka..")
                .layer("jdbc")
                .definedBy("io.fastqueue.spring.jdbc..")
                .layer("disk")
                .definedBy("io.fastqueue.spring.internal.disk")
                .layer("codec")
                .definedBy("io.fastqueue.spring.internal.codec")
                .layer("properties")
                .definedBy("io.fastqueue.spring.internal.properties")
                .layer("shared")
                .definedBy("io.fastqueue.spring.internal")
                .whereLayer("autoconfigure")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("actuate")
                .mayOnlyBeAccessedByLayers("autoconfigure")
                .whereLayer("metrics")
                .mayOnlyBeAccessedByLayers("autoconfigure")
                .whereLayer("listener")
                .mayOnlyBeAccessedByLayers("autoconfigure", "codec")
                .whereLayer("kafka")
                .mayOnlyBeAccessedByLayers("autoconfigure")
                .whereLayer("jdbc")
                .mayOnlyBeAccessedByLayers("autoconfigure")
                .whereLayer("disk")
                .mayOnlyBeAccessedByLayers("autoconfigure", "kafka")
                .whereLayer("codec")
                .mayOnlyBeAccessedByLayers("autoconfigure", "disk", "jdbc", "kafka")
                .whereLayer("properties")
                .mayOnlyBeAccessedByLayers("autoconfigure", "codec", "disk", "jdbc", "kafka")
                .whereLayer("monitor")
                .mayOnlyBeAccessedByLayers("autoconfigure", "actuate", "metrics")
                .check(MODULE);
    }

    @Test
    void theKafkaQueuesPackagesDependOnlyOnThoseAfterThem() {
        String kafka = "io.fastqueue.spring.kafka.internal";
        List<String> order = Stream.of("", ".deadletter", ".consumer", ".health", ".producer", ".format", ".client")
                .map(kafka::concat)
                .toList();

        assertThat(MODULE.stream().map(JavaClass::getPackageName).filter(name -> name.startsWith(kafka)))
                .hasSameElementsAs(order);
        for (int i = 1; i < order.size(); i++) {
            noClasses()
                    .that()
                    .resideInAPackage(order.get(i))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(order.subList(0, i).toArray(String[]::new))
                    .check(MODULE);
        }
    }

    @Test
    void onlyTheBackendsUseTheirClientsOrTheInternalsOfTheCoreBeyondTheSeam() {
        noClasses()
                .that()
                .resideOutsideOfPackages(
                        "io.fastqueue.spring.kafka.internal..",
                        "io.fastqueue.spring.jdbc.internal",
                        "io.fastqueue.spring.internal.producer")
                .should()
                .dependOnClassesThat(resideInAnyPackage(
                                "io.fastqueue.internal..",
                                "io.fastqueue.worker.internal..",
                                "org.apache.kafka..",
                                "org.springframework.jdbc..",
                                "org.springframework.kafka..")
                        .and(not(belongToAnyOf(
                                Causes.class,
                                DeadLetterCatalog.class,
                                DeadLetterSelection.class,
                                DeadLetterSummary.class,
                                DecoratedTask.class,
                                DurableSource.class,
                                FailureLog.class,
                                KeyBacklog.class,
                                Leftovers.class,
                                Plan.class,
                                Samples.class,
                                StageSnapshot.class,
                                Tally.class,
                                Timed.class,
                                Timings.class,
                                UtilizationTracker.Phase.class))))
                .check(MODULE);
    }

    /** Reads the sources, since class files do not show a string or an inlined constant as a dependency. */
    @Test
    void outsideItsPackagesKafkaIsNamedOnlyByItsKeysAndItsRegistration() throws IOException {
        Path root = Path.of("src/main/java/io/fastqueue/spring");
        List<String> naming = new ArrayList<>();
        try (Stream<Path> files = Files.walk(root)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                if (!file.startsWith(root.resolve("kafka"))
                        && Files.readString(file).toLowerCase(Locale.ROOT).contains("kafka")) {
                    naming.add(file.getFileName().toString());
                }
            }
        }

        assertThat(naming)
                .containsExactlyInAnyOrder(
                        "QueueKind.java",
                        "QueueProperties.java",
                        "KafkaQueueProperties.java",
                        "FastqueueAutoConfiguration.java");
    }

    @Test
    void outsideTheInternalPackagesOnlyTheDocumentedTypesAndTheAutoConfigurationsArePublic() {
        assertThat(MODULE.stream()
                        .filter(type ->
                                type.isTopLevelClass() && type.getModifiers().contains(JavaModifier.PUBLIC))
                        .filter(type -> !type.getPackageName().contains(".internal"))
                        .map(JavaClass::getSimpleName)
                        .filter(name -> !name.endsWith("AutoConfiguration")))
                .containsExactlyInAnyOrder(
                        "AutoConfigureFastqueue",
                        "QueueListener",
                        "QueueListeners",
                        "LeftoverEvent",
                        "MicrometerContext",
                        "JdbcQueue",
                        "JdbcStats",
                        "KafkaQueue",
                        "KafkaStats",
                        "NotDurableException");
    }
}
