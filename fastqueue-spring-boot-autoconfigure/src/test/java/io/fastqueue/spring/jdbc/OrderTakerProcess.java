package io.fastqueue.spring.jdbc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fastqueue.spring.autoconfigure.Jvms;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.TimeUnit;

/** Runs one {@link OrderTaker} after another, and sends them signals. */
final class OrderTakerProcess implements AutoCloseable {

    private final String url;
    private final Path directory;
    private final Random seeds;
    private volatile Process process;
    private Path log;

    OrderTakerProcess(String url, Path directory, long seed) throws IOException {
        this.url = url;
        this.directory = directory;
        this.seeds = new Random(seed);
        start();
    }

    void start() throws IOException {
        log = Files.createTempFile(directory, "taker", ".log");
        process = Jvms.start(
                log,
                "-XX:+UseSerialGC",
                "-cp",
                Jvms.CLASS_PATH,
                OrderTaker.class.getName(),
                url,
                String.valueOf(seeds.nextLong()));
    }

    void awaitReady() throws IOException {
        awaitOutput(OrderTaker.READY);
    }

    private void awaitOutput(String line) throws IOException {
        await().atMost(Duration.ofMinutes(2)).until(() -> !process.isAlive() || output().contains(line));
        assertRunning();
    }

    void kill() throws Exception {
        assertRunning();
        process.destroyForcibly().waitFor();
    }

    void stopCleanly() throws Exception {
        signal("TERM");
        assertThat(process.waitFor(1, TimeUnit.MINUTES)).as(output()).isTrue();
    }

    void freeze() throws Exception {
        signal("STOP");
    }

    /** Freezes it when its listener has booked an order, and has not yet committed. */
    void freezeInACall() throws IOException {
        process.getOutputStream().write(1);
        process.getOutputStream().flush();
        awaitOutput(OrderTaker.FREEZING);
    }

    void thaw() throws Exception {
        signal("CONT");
    }

    private void signal(String name) throws Exception {
        assertRunning();
        signal(process.pid(), name);
    }

    static void signal(long pid, String name) throws Exception {
        Process kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid).start();
        assertThat(kill.waitFor()).isZero();
    }

    private void assertRunning() throws IOException {
        assertThat(process.isAlive()).as(output()).isTrue();
        assertThat(output()).doesNotContain("Exception in thread");
    }

    private String output() throws IOException {
        return Files.readString(log, ISO_8859_1);
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
