package io.fastqueue.benchmark;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** Daemon threads that only compute. Those that are not wanted at the moment are parked. */
final class BusyThreads {

    private static final int TOKENS = 10_000;

    private final List<Thread> threads;
    private volatile int running;

    /** Starts that many threads, all parked. */
    BusyThreads(int count) {
        threads = IntStream.range(0, count)
                .mapToObj(index -> Traffic.DAEMONS.newThread(() -> compute(index)))
                .toList();
        threads.forEach(Thread::start);
    }

    /**
     * The other process of a {@link BusyLoad}. It starts as many threads as its argument says. Each line of its input is
     * how many of them are to run, and is echoed when it has been applied. It ends with its input.
     */
    public static void main(String[] args) throws IOException {
        BusyThreads busy = new BusyThreads(Integer.parseInt(args[0]));
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            busy.run(Integer.parseInt(line));
            System.out.println(line);
        }
    }

    /** Lets that many compute, and parks the rest. */
    void run(int count) {
        running = count;
        threads.subList(0, count).forEach(LockSupport::unpark);
    }

    private void compute(int index) {
        while (true) {
            if (index < running) {
                Work.spend(TOKENS);
            } else {
                LockSupport.park();
            }
        }
    }
}
