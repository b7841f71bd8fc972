package io.fastqueue.spring.service;

import static io.fastqueue.spring.service.ListenerFixture.assertStartFails;
import static io.fastqueue.spring.service.ListenerFixture.awaitIdle;
import static io.fastqueue.spring.service.ListenerFixture.handled;
import static io.fastqueue.spring.service.ListenerFixture.listener;
import static io.fastqueue.spring.service.ListenerFixture.mail;
import static io.fastqueue.spring.service.ListenerFixture.mailWith;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatRuntimeException;
import static org.awaitility.Awaitility.await;

import io.fastqueue.DurableQueue;
import io.fastqueue.IQueue;
import io.fastqueue.Refusal;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.pipeline.Pipeline;
import io.fastqueue.spring.autoconfigure.AutoConfigureFastqueue;
import io.fastqueue.spring.autoconfigure.FastqueueAutoConfiguration;
import io.fastqueue.spring.listener.LeftoverEvent;
import io.fastqueue.spring.listener.QueueListener;
import io.fastqueue.spring.service.ListenerFixture.Recorder;
import io.fastqueue.worker.Handler;
import io.fastqueue.worker.RecordedException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.env.RandomValuePropertySource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.EventListener;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

@ExtendWith(OutputCaptureExtension.class)
class DiskQueueTest {

    record Mail(int id) {}

    static class Sender extends Recorder {
        @QueueListener("mail")
        void send(Mail mail) {
            seen().add(mail);
        }
    }

    static class Bouncer {
        @QueueListener("mail")
        void send(Mail mail) throws IOException {
            throw new IOException("bounced");
        }
    }

    record Saver(List<LeftoverEvent> events) {
        @EventListener
        void save(LeftoverEvent event) {
            events.add(event);
        }
    }

    record Injected(IQueue<Mail> plain, DurableQueue<Mail> durable, DiskQueue<Mail> mail) {}

    record Branches(Handler<Mail> archive, Handler<Mail> send) {}

    static class Branching {
        @Bean
        Pipeline delivery(IQueue<Mail> mail, Branches branches) {
            return Pipeline.from("delivery", mail)
                    .branch(side -> side.sink("archive", branches.archive()))
                    .sink("send", branches.send());
        }
    }

    @AutoConfigureFastqueue
    static class Slice {}

    @ImportAutoConfiguration(FastqueueAutoConfiguration.class)
    static class Application {}

    @TempDir
    Path directory;

    private ApplicationContextRunner onDisk(String... keys) {
        return mailWith(keys)
                .withPropertyValues(
                        "fastqueue.queues.mail.implementation=disk",
                        "fastqueue.queues.mail.type=" + Mail.class.getName(),
                        "fastqueue.defaults.disk.directory=" + directory);
    }

    private static List<Mail> mails(int count) {
        return IntStream.range(0, count).mapToObj(Mail::new).toList();
    }

    private void assertBacklogIs(List<Mail> expected) {
        onDisk().run(context -> assertThat(mail(context).tryPopBulk(1000)).isEqualTo(expected));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void itIsInjectedAsAnyOfItsInterfaces(boolean hasType) {
        onDisk().withPropertyValues("fastqueue.queues.mail.type=" + (hasType ? Mail.class.getName() : ""))
                .withBean(Injected.class)
                .withBean(Sender.class)
                .run(context -> {
                    Injected injected = context.getBean(Injected.class);
                    assertThat(injected.mail()).isSameAs(injected.plain()).isSameAs(injected.durable());
                    assertThat(injected.durable().pushDurably(new Mail(1))).succeedsWithin(Duration.ofMinutes(1));
                    assertThat(Path.of(injected.mail().diskStats().folder()))
                            .isEqualTo(directory.resolve("mail").toRealPath());
                });
    }

    /** A drain at this rate would take for ever, and has the time to. */
    @Test
    void aCloseLeavesTheBacklogWithNoDrainWarningOrLeftovers(CapturedOutput output) {
        Saver saver = new Saver(new CopyOnWriteArrayList<>());
        Sender first = new Sender();
        onDisk("rate=0.0001", "burst=3")
                .withPropertyValues("fastqueue.shutdown-timeout=1d")
                .withBean(Saver.class, () -> saver)
                .withBean(Sender.class, () -> first)
                .run(context -> mail(context).tryPushBulk(mails(100)));

        assertThat(saver.events()).isEmpty();
        assertThat(output).doesNotContain("WARN", "ERROR");
        onDisk().withBean(Sender.class)
                .run(context -> assertThat(handled(context))
                        .isEqualTo(mails(100).subList(first.seen().size(), 100)));
        assertBacklogIs(List.of());
    }

    @Test
    void aCloseWhileOneBranchIsSlowRepeatsNothingInTheOther() {
        List<Mail> sent = new CopyOnWriteArrayList<>();
        List<Mail> archived = new CopyOnWriteArrayList<>();
        ApplicationContextRunner branching =
                onDisk().withPropertyValues("fastqueue.shutdown-timeout=200ms").withUserConfiguration(Branching.class);
        branching
                .withBean(Branches.class, () -> new Branches(mail -> new CountDownLatch(1).await(), sent::add))
                .run(context -> {
                    mail(context).tryPushBulk(mails(100));
                    await().until(() -> sent.size() == 100);
                });

        branching
                .withBean(Branches.class, () -> new Branches(archived::add, sent::add))
                .run(context -> assertThat(context.getBean(Pipeline.class).awaitIdle(Duration.ofMinutes(1)))
                        .isTrue());

        assertThat(sent).isEqualTo(mails(100));
        assertThat(archived).isEqualTo(mails(100));
    }

    @Test
    void deadLettersStayOnDiskAndAreReplayedAfterARestart() {
        Saver saver = new Saver(new CopyOnWriteArrayList<>());
        onDisk().withBean(Saver.class, () -> saver).withBean(Bouncer.class).run(context -> {
            mail(context).push(new Mail(7));
            awaitIdle(context);
        });

        assertThat(saver.events()).isEmpty();
        onDisk().withBean(Sender.class).run(context -> {
            assertThat(listener(context).deadLetters().list()).singleElement().satisfies(letter -> {
                assertThat(letter.element()).isEqualTo(new Mail(7));
                assertThat(RecordedException.classNameOf(letter.error())).isEqualTo("java.io.IOException");
            });
            assertThat(listener(context).deadLetters().replay()).isOne();
            assertThat(handled(context)).containsExactly(new Mail(7));
        });
    }

    @Test
    void whatIsPushedWhileTheContextIsStoppedIsHandledOnceAfterItsStart() {
        onDisk().withBean(Sender.class).run(context -> {
            mail(context).tryPushBulk(mails(500));
            context.stop();
            mail(context).tryPushBulk(mails(1000).subList(500, 1000));
            assertThat(mail(context).size()).isGreaterThanOrEqualTo(500);

            context.start();
            assertThat(handled(context)).isEqualTo(mails(1000));
        });
    }

    @Test
    void maxBytesCountsTheEncodedLength() {
        onDisk("max-bytes=20B").run(context -> {
            assertThat(mail(context).tryPushBulk(mails(3))).isEqualTo(2);
            assertThat(mail(context).bytesUsed()).isEqualTo(2L * "{\"id\":0}".length());
            assertThat(mail(context).stats().rejected(Refusal.BYTES)).isOne();
        });
    }

    @Test
    void aBacklogStillCountsAgainstTheBudgetAfterARestart() {
        onDisk("max-bytes=1MB").run(context -> mail(context).tryPushBulk(mails(2)));

        onDisk("max-bytes=20B").run(context -> {
            assertThat(mail(context).bytesUsed()).isEqualTo(16);
            assertThat(mail(context).push(new Mail(2))).isFalse();
        });
    }

    @Test
    void aSizerTakesThePlaceOfTheEncodedLength() {
        ToLongFunction<Mail> weigh = mail -> 100;
        onDisk("max-bytes=1KB", "sizer=weigh")
                .withBean("weigh", ToLongFunction.class, () -> weigh)
                .run(context -> assertThat(mail(context).tryPushBulk(mails(20))).isEqualTo(10));
    }

    @Test
    void onlyThePushesOfACommittedTransactionAreKept() {
        onDisk().withUserConfiguration(OrderDatabase.Jdbc.class).run(context -> {
            TransactionTemplate transaction =
                    new TransactionTemplate(context.getBean(PlatformTransactionManager.class));
            transaction.executeWithoutResult(status -> {
                assertThat(mail(context).push(new Mail(1))).isTrue();
                status.setRollbackOnly();
            });
            transaction.executeWithoutResult(status -> {
                assertThat(mail(context).push(new Mail(2))).isTrue();
                assertThat(mail(context).tryPop()).isNull();
            });
        });

        assertBacklogIs(List.of(new Mail(2)));
    }

    @Test
    void aCommitAfterTheCloseIsHandedOver() {
        Saver saver = new Saver(new CopyOnWriteArrayList<>());
        onDisk().withUserConfiguration(OrderDatabase.Jdbc.class)
                .withBean(Saver.class, () -> saver)
                .run(context -> new TransactionTemplate(context.getBean(PlatformTransactionManager.class))
                        .executeWithoutResult(status -> {
                            mail(context).push(new Mail(1));
                            mail(context).close();
                        }));

        assertThat(saver.events())
                .singleElement()
                .satisfies(event -> assertThat(event.elements(Mail.class)).containsExactly(new Mail(1)));
    }

    @Test
    void aDirectoryIsRequiredAndItsPlaceholdersNeedValues() {
        assertStartFails(
                onDisk("disk.directory="), "'mail' has no directory", "Set fastqueue.queues.mail.disk.directory");
        assertStartFails(onDisk("disk.directory=${no.such.volume}/queues"), "a placeholder without a value");
    }

    @Test
    void aSecondApplicationOnTheFolderGetsBootsReportAndHarmsNothing(CapturedOutput output) {
        onDisk().run(context -> {
            SpringApplication second = new SpringApplication(Application.class);
            second.setWebApplicationType(WebApplicationType.NONE);
            assertThatRuntimeException()
                    .isThrownBy(() -> second.run(
                            "--fastqueue.queues.mail.implementation=disk",
                            "--fastqueue.queues.mail.type=java.lang.String",
                            "--fastqueue.queues.mail.disk.directory=" + directory));

            assertThat(output)
                    .contains(
                            "APPLICATION FAILED TO START",
                            "another queue of this process has it open",
                            "Property: fastqueue.queues.mail.disk.directory");
            assertThat(mail(context).push(new Mail(0))).isTrue();
        });

        assertBacklogIs(mails(1));
    }

    @Test
    void aDirectoryOfItsOwnNeedsAnImplementation() {
        ApplicationContextRunner own = mailWith("disk.directory=" + directory);

        assertStartFails(own, "Set fastqueue.queues.mail.implementation to disk");
        assertThat(List.of(
                        own.withPropertyValues("fastqueue.queues.mail.implementation=cqueue"),
                        own.withPropertyValues("fastqueue.defaults.implementation=cqueue"),
                        mailWith().withPropertyValues("fastqueue.defaults.disk.directory=" + directory)))
                .allSatisfy(runner -> runner.run(context -> assertThat(context).hasNotFailed()));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theBacklogOfAQueueThatIsRenamedOrMovedToMemoryGetsAWarning(boolean renamed, CapturedOutput output)
            throws IOException {
        ApplicationContextRunner inMemory = onDisk().withPropertyValues("fastqueue.queues.mail.implementation=cqueue");
        onDisk().run(context -> {});
        inMemory.run(context -> {});
        onDisk().run(context -> {
            mail(context).tryPushBulk(mails(3));
            inMemory.run(second -> assertThat(second).hasNotFailed());
        });
        assertThat(output).contains("mail with a backlog of 3 element(s)").doesNotContain("No queue uses");

        Path folder = Files.move(directory.resolve("mail"), directory.resolve(renamed ? "post" : "mail"));
        (renamed ? onDisk() : inMemory).run(context -> assertThat(context).hasNotFailed());

        assertThat(output).containsOnlyOnce("No queue uses " + folder + ", which has a backlog of 3 element(s)");
    }

    @Test
    void aRandomDirectoryLetsTwoTestContextsRun() {
        ApplicationContextRunner runner = onDisk("disk.directory=" + directory + "/${random.uuid}")
                .withInitializer(context -> RandomValuePropertySource.addToEnvironment(context.getEnvironment()));

        runner.run(first -> {
            mail(first).push(new Mail(1));
            runner.run(second -> assertThat(mail(second).size()).isZero());
        });
    }

    @Test
    void aFolderThatCannotBeMadeStopsTheStartUp() throws IOException {
        Path file = Files.createFile(directory.resolve("file"));

        assertStartFails(onDisk("disk.directory=" + file), "Queue 'mail' cannot use " + file.resolve("mail"));
    }

    @Test
    void aNewerFormatStopsTheStartUp() throws IOException {
        Path folder = Files.createDirectory(directory.resolve("mail"));
        Files.writeString(folder.resolve("format"), "fastqueue disk format 999\n");

        assertStartFails(onDisk(), "format 999, from a newer fastqueue");
    }

    @Test
    void aFailedStartUpKeepsTheBacklogAndReleasesTheFolder(CapturedOutput output) {
        onDisk().run(context -> mail(context).tryPushBulk(mails(3)));
        SmartInitializingSingleton late = () -> {
            throw new IllegalStateException("too late");
        };

        assertStartFails(onDisk("sizer=missing"), "no bean named 'missing'");
        assertStartFails(onDisk().withBean(SmartInitializingSingleton.class, () -> late), "too late");

        assertThat(output).doesNotContain("loses");
        assertBacklogIs(mails(3));
    }

    @Test
    void inATestSliceItIsInMemoryAndNeedsNoSizer() {
        new ApplicationContextRunner()
                .withUserConfiguration(Slice.class)
                .withPropertyValues(
                        "fastqueue.queues.mail.implementation=disk",
                        "fastqueue.queues.mail.type=" + Mail.class.getName(),
                        "fastqueue.queues.mail.max-bytes=1MB",
                        "fastqueue.queues.mail.disk.directory=" + directory)
                .run(context -> assertThat(mail(context).push(new Mail(1))).isTrue());

        assertThat(directory).isEmptyDirectory();
    }
}
