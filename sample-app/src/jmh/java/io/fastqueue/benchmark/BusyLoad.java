package io.fastqueue.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@link BusyThreads} that compete with the traffic for the cores, in this JVM and in a child process. */
final class BusyLoad {

    private final BusyThreads here;
    private final @Nullable Process child;

    /** Starts what these settings need, and returns when it is ready and idle. */
    BusyLoad(List<Setting> settings) throws IOException {
        here = new BusyThreads(mostThreads(settings, false));
        int elsewhere = mostThreads(settings, true);
        child = elsewhere == 0 ? null : startChild(elsewhere);
        apply(Setting.IDLE);
    }

    private static int mostThreads(List<Setting> settings, boolean inOtherProcess) {
        return settings.stream()
                .mapToInt(setting -> threads(setting, inOtherProcess))
                .reduce(0, Math::max);
    }

    private static int threads(Setting setting, boolean inOtherProcess) {
        return setting.inOtherProcess() == inOtherProcess ? setting.busyThreads() : 0;
    }

    private static Process startChild(int threads) throws IOException {
        return new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx32m",
                        "-classpath",
                        System.getProperty("java.class.path"),
                        BusyThreads.class.getName(),
                        String.valueOf(threads))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    void apply(Setting setting) throws IOException {
        here.run(threads(setting, false));
        if (child != null) {
            child.outputWriter(UTF_8).append(threads(setting, true) + "\n").flush();
            if (child.inputReader(UTF_8).readLine() == null) {
                throw new IOException("The process with the busy threads has ended");
            }
        }
    }

    /** Parks the threads of this JVM, and waits for the child to end. */
    void stop() throws IOException, InterruptedException {
        here.run(0);
        if (child != null) {
            child.getOutputStream().close();
            child.waitFor();
        }
    }
}
