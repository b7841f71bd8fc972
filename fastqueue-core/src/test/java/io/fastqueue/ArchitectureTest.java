package io.fastqueue;

import static com.tngtech.archunit.core.domain.JavaAccess.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaAccess.Predicates.targetOwner;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.name;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

/** Holds the core to the imports that its {@code package-info} files allow. */
class ArchitectureTest {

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
                .whereLayer("limit")
                .mayOnlyBeAccessedByLayers("disk", "pipeline", "worker", "queue")
                .check(CORE);
    }

    @Test
    void theCoreNeedsNoSpringMicrometerUnsafeOrAnyOtherLibraryButJcToolsAndJSpecify() {
        classes()
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage("io.fastqueue..", "java..", "org.jctools..", "org.jspecify..")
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

    /** The others use {@code sun.misc.Unsafe}, which JDK 25 warns of. */
    @Test
    void onlyTheVarHandleAndAtomicQueuesOfJcToolsAreUsed() {
        noClasses()
                .should()
                .dependOnClassesThat(resideInAPackage("org.jctools..")
                        .and(resideOutsideOfPackages("org.jctools.queues.varhandle..", "org.jctools.queues.atomic..")))
                .check(CORE);
    }
}
