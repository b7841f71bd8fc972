package io.fastqueue;

import static com.tngtech.archunit.core.domain.JavaAccess.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaAccess.Predicates.targetOwner;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.name;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the core to the imports that its {@code package-info} files allow. */
class ArchitectureTest {

    private static final String ENGINE = "io.fastqueue.worker.internal..";

    private static final JavaClasses CORE = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("io.fastqueue");

    @Test
    void packagesDependOnlyOnThoseBelowThem() {
        layeredArchitecture()
                .consideringAllDependencies()
                .ensureAllClassesAreContainedInArchitecture()
                .layer("pipeline")
                .definedBy("io.fastqueue.pipeline")
                .layer("disk")
                .definedBy("io.fastqueue.disk..")
                .layer("worker")
                .definedBy("io.fastqueue.worker..")
                .layer("queue")
                .definedBy("io.fastqueue")
                .layer("backend")
                .definedBy("io.fastqueue.internal.backend")
                .layer("limit")
                .definedBy("io.fastqueue.limit")
                .layer("internal")
                .definedBy("io.fastqueue.internal")
                .whereLayer("pipeline")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("disk")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("worker")
                .mayOnlyBeAccessedByLayers("disk", "pipeline")
                .whereLayer("queue")
                .mayOnlyBeAccessedByLayers("disk", "pipeline", "worker")
                .whereLayer("backend")
                .mayOnlyBeAccessedByLayers("disk", "pipeline", "worker", "queue")
                .whereLayer("limit")
                .mayOnlyBeAccessedByLayers("disk", "pipeline", "worker", "queue", "backend")
                .check(CORE);
    }

    @Test
    void eachPackageOfTheEngineUsesOnlyThoseAfterIt() {
        List<String> order = Stream.of(
                        ".run",
                        ".durable",
                        ".executor",
                        ".call",
                        ".schedule",
                        ".link",
                        ".deadletter",
                        ".plan",
                        ".stats",
                        "")
                .map(name -> "io.fastqueue.worker.internal" + name)
                .toList();
        classes()
                .that()
                .resideInAPackage(ENGINE)
                .should()
                .resideInAnyPackage(order.toArray(String[]::new))
                .check(CORE);
        for (int i = 1; i < order.size(); i++) {
            noClasses()
                    .that()
                    .resideInAPackage(order.get(i))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(order.subList(0, i).toArray(String[]::new))
                    .check(CORE);
        }
    }

    @Test
    void theClassesOfTheEngineFormNoCycle() {
        slices().assignedFrom(new SliceAssignment() {
                    @Override
                    public SliceIdentifier getIdentifierOf(JavaClass type) {
                        return type.getPackageName().startsWith("io.fastqueue.worker")
                                ? SliceIdentifier.of(type.getName().replaceAll("\\$.*", ""))
                                : SliceIdentifier.ignore();
                    }

                    @Override
                    public String getDescription() {
                        return "the top-level classes of the engine";
                    }
                })
                .should()
                .beFreeOfCycles()
                .check(CORE);
    }

    @Test
    void theCoreNeedsNoSpringMicrometerUnsafeOrAnyOtherLibraryButJSpecify() {
        classes()
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage("io.fastqueue..", "java..", "org.jspecify..")
                .check(CORE);
    }

    /** Beside a thread that computes, a yield gives away a whole time slice. */
    @Test
    void nothingYields() {
        noClasses()
                .should()
                .accessTargetWhere(targetOwner(assignableTo(Thread.class)).and(target(name("yield"))))
                .check(CORE);
    }
}
