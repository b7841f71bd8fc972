package io.fastqueue.spring.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.fastqueue.IQueue;
import io.fastqueue.spring.autoconfigure.FastqueueAutoConfiguration;
import io.fastqueue.spring.listener.QueueListener;
import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.IntUnaryOperator;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.predicate.RuntimeHintsPredicates;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotProcessor;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.aot.AbstractAotProcessor;
import org.springframework.context.aot.ContextAotProcessor;
import org.springframework.context.event.AbstractApplicationEventMulticaster;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.ResolvableType;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Checks the hints that AOT processing collects for an application. */
class RuntimeHintsTest {

    public record Order(Customer customer, List<Line> lines) {}

    public record Line(String sku) {}

    public static class Customer {
        public Region region() {
            return new Region();
        }

        public String secret() {
            return "unused";
        }
    }

    public static class Region {
        public UUID id = new UUID(0, 0);
    }

    public static class Parcel {
        public String route() {
            return "north";
        }
    }

    public record Label(String text) {}

    public interface Shipper {
        void ship(List<Order> orders);
    }

    @ImportAutoConfiguration(FastqueueAutoConfiguration.class)
    public static class Shop implements Shipper {
        @Override
        @QueueListener(value = "orders", key = "{customer.region().id.version(), T(Math).abs(lines[0].sku.length())}")
        public void ship(List<Order> orders) {}
    }

    private static RuntimeHints hints;

    @BeforeAll
    static void process(@TempDir Path build) {
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        TestPropertyValues.of(
                        "fastqueue.queues.orders.listener.retry.not-on[0]=java.io.FileNotFoundException",
                        "fastqueue.queues.parcels.type=" + Parcel.class.getName(),
                        "fastqueue.queues.labels.type=java.util.List<" + Label.class.getName() + ">",
                        "fastqueue.queues.parcels.kafka.key=route()",
                        "fastqueue.pipelines.logs.stages.parse.retry.not-on=java.io.EOFException, java.io.IOError")
                .applyTo(context);
        context.register(Shop.class);
        BeanFactoryInitializationAotProcessor capture =
                beans -> (generation, code) -> hints = generation.getRuntimeHints();
        context.registerBean(BeanFactoryInitializationAotProcessor.class, () -> capture);
        AbstractAotProcessor.Settings settings = AbstractAotProcessor.Settings.builder()
                .sourceOutput(build.resolve("sources"))
                .resourceOutput(build.resolve("resources"))
                .classOutput(build.resolve("classes"))
                .groupId("com.acme")
                .artifactId("shop")
                .build();
        new ContextAotProcessor(Shop.class, settings) {
            @Override
            protected GenericApplicationContext prepareApplicationContext(Class<?> application) {
                return context;
            }
        }.process();
    }

    private static Class<?> load(String name) {
        return ClassUtils.resolveClassName(name, null);
    }

    @SuppressWarnings("removal") // Spring 6.2 has no onMethodInvocation.
    private static Predicate<RuntimeHints> invokes(Method method) {
        return RuntimeHintsPredicates.reflection().onMethod(method).invoke();
    }

    private static void assertInvokes(Class<?> type, String name) {
        assertThat(Stream.of(type.getDeclaredMethods())
                        .filter(method -> method.getName().equals(name)))
                .as("%s of %s", name, type)
                .anyMatch(method -> invokes(method).test(hints));
    }

    @SuppressWarnings("removal") // Spring 6.2 has no onFieldAccess.
    private static void assertReads(Class<?> type, String field) {
        assertThat(RuntimeHintsPredicates.reflection().onField(type, field))
                .as("%s of %s", field, type)
                .accepts(hints);
    }

    private static void assertCreates(Class<?> type) {
        assertThat(RuntimeHintsPredicates.reflection()
                        .onType(type)
                        .withMemberCategory(MemberCategory.INVOKE_DECLARED_CONSTRUCTORS))
                .as("%s", type)
                .accepts(hints);
    }

    @Test
    void theCodecsFindTheirLibrariesAndTheTypeArgumentsOfAnElement() {
        assertInvokes(Label.class, "text");
        assertReads(Label.class, "text");
        assertThat(RuntimeHintsPredicates.reflection().onType(load("io.micrometer.tracing.Tracer")))
                .accepts(hints);
    }

    @Test
    void aListenerCanBeCalledAlsoThroughItsInterface() {
        assertInvokes(Shop.class, "ship");
        assertInvokes(Shipper.class, "ship");
    }

    @Test
    void elementsCanBeBoundAndMeasured() {
        Stream.of(Order.class, Line.class, Parcel.class).forEach(RuntimeHintsTest::assertCreates);
        assertReads(Order.class, "lines");
    }

    @Test
    void whatAKeyReadsIsRegisteredAndNotTheRest() {
        assertInvokes(Customer.class, "region");
        assertReads(Region.class, "id");
        assertInvokes(UUID.class, "version");
        assertInvokes(String.class, "length");
        assertInvokes(Math.class, "abs");
        assertInvokes(Parcel.class, "route");
        assertInvokes(Objects.class, "isNull");
        assertThat(invokes(ClassUtils.getMethod(Customer.class, "secret"))).rejects(hints);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "java.io.FileNotFoundException",
                "java.io.EOFException",
                "java.io.IOError",
                "io.micrometer.context.ContextSnapshotFactory",
                "org.slf4j.MDC",
                "org.springframework.transaction.TransactionManager",
                "reactor.core.scheduler.Schedulers"
            })
    void aClassThatIsLoadedByNameIsKept(String name) {
        assertThat(RuntimeHintsPredicates.reflection().onType(load(name))).accepts(hints);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "io.fastqueue.spring.internal.properties.FastqueueProperties",
                "io.fastqueue.spring.internal.properties.PropertiesReport",
                "io.fastqueue.spring.internal.monitor.Trouble",
                "io.fastqueue.spring.internal.actuate.Change",
                "io.fastqueue.spring.kafka.KafkaStats",
                "io.fastqueue.worker.ListenerStats",
                "io.fastqueue.pipeline.PipelineStats"
            })
    void theRecordsOfPropertiesAndEndpointsAreKeptWithThoseInThem(String name) {
        assertRecord(ResolvableType.forClass(load(name)));
    }

    private static void assertRecord(ResolvableType type) {
        if (type.toClass().isRecord()) {
            assertCreates(type.toClass());
            Stream.of(type.toClass().getRecordComponents()).forEach(component -> {
                assertInvokes(type.toClass(), component.getName());
                assertRecord(ResolvableType.forType(component.getGenericType()));
            });
        }
        Stream.of(type.getGenerics()).forEach(RuntimeHintsTest::assertRecord);
    }

    @Test
    void queuesCanBeDefinedAtStartUpAndHandedOver() {
        assertInvokes(load("io.fastqueue.spring.autoconfigure.DeclaredQueues"), "create");
        assertCreates(load("io.fastqueue.spring.autoconfigure.DeclaredQueues$UntypedQueue"));
        assertInvokes(AbstractApplicationEventMulticaster.class, "getApplicationListeners");
    }

    @Test
    void everyFileOfThePageIsKept() throws IOException {
        String folder = "io/fastqueue/spring/internal/actuate/ui/";
        try (Stream<Path> files = Files.list(Path.of("src/main/resources", folder))) {
            assertThat(Stream.concat(
                            files.map(file -> file.getFileName().toString()), Stream.of("uplot/uPlot.min.css")))
                    .contains("page.html")
                    .allMatch(file -> RuntimeHintsPredicates.resource()
                            .forResource(folder + file)
                            .test(hints));
        }
    }

    @Test
    void theHealthProxyCanBeMadeAndCanAnswer() {
        Class<?> indicator = load(
                SpringBootVersion.getVersion().startsWith("3.")
                        ? "org.springframework.boot.actuate.health.HealthIndicator"
                        : "org.springframework.boot.health.contributor.HealthIndicator");
        Class<?> health = ClassUtils.getMethod(indicator, "health").getReturnType();
        Class<?> builder = ClassUtils.getMethod(health, "up").getReturnType();

        assertThat(RuntimeHintsPredicates.proxies().forInterfaces(indicator)).accepts(hints);
        Stream.of("up", "down").forEach(method -> assertInvokes(health, method));
        Stream.of("withDetails", "build").forEach(method -> assertInvokes(builder, method));
    }

    @Test
    void theMethodHandlesOfTheCoreCanBeMade() {
        assertInvokes(load("io.fastqueue.internal.OutOfLine$Call"), "run");
        assertInvokes(IntUnaryOperator.class, "applyAsInt");
        assertReads(load("io.fastqueue.internal.Segment"), "next");
        assertReads(load("io.fastqueue.internal.Segment"), "sizes");
    }

    /** Asks the handles themselves for their fields, so that a new one cannot be forgotten. */
    @Test
    void theFieldOfEveryVarHandleIsKept() throws Exception {
        String core = IQueue.class.getResource("IQueue.class").toString().replace("IQueue.class", "");
        List<Class<?>> classes = new ArrayList<>();
        for (Resource file :
                new PathMatchingResourcePatternResolver().getResources("classpath*:io/fastqueue/**/*.class")) {
            String name = file.getURL()
                    .toString()
                    .replaceAll(".*/(io/fastqueue/.*)\\.class", "$1")
                    .replace('/', '.');
            if (file.getURL().toString().startsWith(core)) {
                classes.add(load(name));
            }
        }

        List<String> found = new ArrayList<>();
        for (Class<?> type : classes) {
            ReflectionUtils.doWithFields(
                    type,
                    field -> {
                        field.setAccessible(true);
                        VarHandle handle = (VarHandle) field.get(null);
                        if (handle.coordinateTypes().size() == 1) { // of a field, not of an array's items
                            String name =
                                    handle.describeConstable().orElseThrow().constantName();
                            assertReads(handle.coordinateTypes().get(0), name);
                            found.add(name);
                        }
                    },
                    field -> field.getType() == VarHandle.class
                            && !field.getDeclaringClass().getName().startsWith("java."));
        }
        assertThat(found).contains("position", "timedCalls");
    }
}
