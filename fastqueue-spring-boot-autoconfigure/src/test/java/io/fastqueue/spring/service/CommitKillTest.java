package io.fastqueue.spring.service;

import static io.fastqueue.spring.service.ListenerFixture.mail;
import static io.fastqueue.spring.service.ListenerFixture.mailWith;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fastqueue.Codec;
import io.fastqueue.IQueue;
import io.fastqueue.QueueBuilder;
import io.fastqueue.disk.DiskQueue;
import io.fastqueue.disk.InDoubtException;
import io.fastqueue.worker.DeadLetter;
import io.fastqueue.worker.Listener;
import io.fastqueue.worker.RecordedException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Kills a process that pushes to a disk queue in its transactions. */
@Tag("long")
class CommitKillTest {
    private static final String COMMITTED = "committed";
    private static final String DELIVERED = "delivered";
    private static final String WAITING = "waiting";

    @TempDir
    Path directory;

    private final List<Object> backlog = new ArrayList<>();
    private final List<Object> inDoubt = new ArrayList<>();

    /** A shop whose commit is one write to a file, so that a kill leaves no question of what has committed. */
    @SuppressWarnings("serial")
    static final class Shop extends JdbcTransactionManager {
        private final ThreadLocal<List<String>> orders = ThreadLocal.withInitial(ArrayList::new);
        private final Path directory;
        private volatile String stopsAt = "";
        private IQueue<Object> mail;

        Shop(Path directory) {
            super(new DriverManagerDataSource("jdbc:h2:mem:shop;DB_CLOSE_DELAY=-1"));
            this.directory = directory;
        }

        /** Takes the directory, and a point to wait at or else the name of a run that goes on until it is killed. */
        public static void main(String[] arguments) {
            ProcessHandle.current()
                    .parent()
                    .orElseThrow()
                    .onExit()
                    .thenRun(() -> Runtime.getRuntime().halt(1))
                    .isDone();
            Shop shop = new Shop(Path.of(arguments[0]));
            mailWith("implementation=disk", "type=java.lang.String", "overflow=block", "disk.directory=" + arguments[0])
                    .withBean(Shop.class, () -> shop)
                    .run(context -> {
                        shop.mail = mail(context);
                        if (arguments[1].startsWith("run")) {
                            Listener.on(shop.mail)
                                    .handle(order -> shop.note(DELIVERED, List.of((String) order)))
                                    .start();
                            new Thread(() -> shop.sellForEver(arguments[1] + "a")).start();
                            shop.sellForEver(arguments[1] + "b");
                        } else {
                            shop.sell("old", true);
                            shop.sell("undone", false);
                            shop.stopsAt = arguments[1];
                            shop.sell("new", true);
                            shop.pass("settled");
                        }
                    });
        }

        private void sellForEver(String prefix) {
            for (long number = 0; true; number++) {
                sell(prefix + number, number % 4 != 0);
            }
        }

        /** Places an order, one that a savepoint undoes, and one under a savepoint that stands. */
        private void sell(String order, boolean commits) {
            orders.get().clear();
            TransactionTemplate nested = new TransactionTemplate(this);
            nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);
            new TransactionTemplate(this).executeWithoutResult(status -> {
                place(commits ? order : "undone-" + order);
                nested.executeWithoutResult(inner -> {
                    mail.push("undone-nested-" + order);
                    inner.setRollbackOnly();
                });
                nested.executeWithoutResult(inner -> place((commits ? "nested-" : "undone-with-") + order));
                TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void beforeCompletion() {
                        pass("unstored");
                    }
                });
                if (!commits) {
                    status.setRollbackOnly();
                }
            });
        }

        private void place(String order) {
            if (mail.push(order)) {
                orders.get().add(order);
            }
        }

        @Override
        protected void doCommit(DefaultTransactionStatus status) {
            place("late-" + orders.get().get(0)); // as an entity's callback would, in the flush of the commit
            pass("stored");
            note(COMMITTED, orders.get());
            super.doCommit(status);
            pass("committed");
        }

        private void pass(String point) {
            if (point.equals(stopsAt)) {
                note(WAITING, List.of(point));
                await().forever().until(() -> false);
            }
        }

        /** A kill may cut a write short. So each begins a line, and counts only if it has its full stop. */
        private void note(String file, List<String> words) {
            try (FileOutputStream out =
                    new FileOutputStream(directory.resolve(file).toFile(), true)) {
                out.write(("\n" + String.join(" ", words) + ".").getBytes(UTF_8));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private List<String> noted(String file) throws IOException {
        Path path = directory.resolve(file);
        return (Files.exists(path) ? Files.readAllLines(path) : List.<String>of())
                .stream()
                        .filter(line -> line.endsWith("."))
                        .flatMap(line ->
                                List.of(line.substring(0, line.length() - 1).split(" ", -1)).stream())
                        .toList();
    }

    private void kill(String argument, Callable<Boolean> when) throws Exception {
        Path output = directory.resolve("output");
        Process shop = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Shop.class.getName(),
                        directory.toString(),
                        argument)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            await().atMost(Duration.ofMinutes(2)).until(() -> !shop.isAlive() || when.call());
            assertThat(shop.isAlive()).as(Files.readString(output)).isTrue();
        } finally {
            shop.destroyForcibly().waitFor();
        }
    }

    private void readTheQueue() {
        DiskQueue<String> queue = DiskQueue.open(QueueBuilder.named("mail"), directory, Codec.ofString());
        try {
            backlog.addAll(queue.tryPopBulk(Integer.MAX_VALUE));
            for (DeadLetter<Object> each : queue.deadLetters().list()) {
                if (RecordedException.classNameOf(each.error()).equals(InDoubtException.class.getName())) {
                    inDoubt.add(each.element());
                } else {
                    backlog.add(each.element()); // it was in the listener's hands at too many kills
                }
            }
            assertThat(queue.diskStats().damaged()).isZero();
        } finally {
            queue.shutdown();
        }
    }

    @ParameterizedTest
    @CsvSource({"unstored, false, false", "stored, true, false", "committed, true, false", "settled, false, true"})
    void aKillLeavesThePushesOfACommitInDoubtUntilTheyAreQueued(String point, boolean doubted, boolean queued)
            throws Exception {
        kill(point, () -> !noted(WAITING).isEmpty());
        readTheQueue();

        List<String> pushes = List.of("new", "nested-new", "late-new");
        assertThat(inDoubt).isEqualTo(doubted ? pushes : List.of());
        assertThat(backlog).startsWith("old", "nested-old", "late-old");
        assertThat(backlog.subList(3, backlog.size())).isEqualTo(queued ? pushes : List.of());
    }

    @Test
    void afterManyKillsEveryCommittedPushIsDeliveredOrInDoubtAndNoOtherIsDelivered() throws Exception {
        int kills = Integer.getInteger("kills", 4);
        for (int kill = 0; kill < kills; kill++) {
            int before = noted(COMMITTED).size();
            kill("run" + kill + "-", () -> noted(COMMITTED).size() > before + 3000);
        }
        readTheQueue();

        Set<Object> committed = new HashSet<>(noted(COMMITTED));
        Set<Object> delivered = new HashSet<>(noted(DELIVERED));
        delivered.addAll(backlog);
        assertThat(delivered.stream().filter(order -> !committed.contains(order)))
                .as("delivered without a commit")
                .isEmpty();
        List<Object> undelivered =
                committed.stream().filter(order -> !delivered.contains(order)).toList();
        assertThat(inDoubt).containsAll(undelivered).noneMatch(order -> ((String) order).startsWith("undone"));
        assertThat(inDoubt).as("three pushes for each thread and kill").hasSizeLessThanOrEqualTo(6 * kills);
        System.out.println(committed.size() + " pushes were committed over " + kills + " kills. " + inDoubt.size()
                + " are in doubt, of which " + undelivered.size() + " would have been lost.");
    }
}
