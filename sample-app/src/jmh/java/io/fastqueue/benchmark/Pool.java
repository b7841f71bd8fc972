package io.fastqueue.benchmark;

import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/** Spring executors. All are bounded, and make a producer wait for room. Ours runs with meters, and the peers without. */
public enum Pool {
    QUEUE("Executor bean"),
    LINKED("ThreadPoolTaskExecutor"),
    ARRAY("ThreadPoolTaskExecutor, ArrayBlockingQueue");

    private final String label;

    Pool(String label) {
        this.label = label;
    }

    Channel open(Load load, Tallies tallies) {
        return switch (this) {
            case QUEUE -> queue(load, tallies);
            case LINKED -> threadPool(new ThreadPoolTaskExecutor(), load, tallies);
            case ARRAY -> threadPool(new OnArray(), load, tallies);
        };
    }

    private static Channel queue(Load load, Tallies tallies) {
        Application application = new Application(List.of(
                Application.KEYS + "executor=true",
                Application.KEYS + "capacity=" + load.capacity(),
                Application.KEYS + "overflow=block",
                Application.KEYS + "listener.concurrency=" + load.consumers()));
        application.requireMeter("fastqueue.listener.handled");
        return executing(application.bean(Application.QUEUE + "Executor", AsyncTaskExecutor.class), tallies)
                .closedBy(application::close);
    }

    private static Channel threadPool(ThreadPoolTaskExecutor executor, Load load, Tallies tallies) {
        Dispatcher.bounded(executor, load).initialize();
        return executing(executor, tallies).closedBy(executor::shutdown);
    }

    private static Channel executing(AsyncTaskExecutor executor, Tallies tallies) {
        return new Channel(tally -> {
            for (int i = 0; i < Load.RUN; i++) {
                Message message = tally.produce();
                executor.execute(() -> tallies.own().consume(message));
            }
        });
    }

    @Override
    public String toString() {
        return label;
    }

    @SuppressWarnings("serial")
    private static final class OnArray extends ThreadPoolTaskExecutor {
        @Override
        protected BlockingQueue<Runnable> createQueue(int capacity) {
            return new ArrayBlockingQueue<>(capacity);
        }
    }
}
