package io.fastqueue.worker.internal;

/** An executor's task as a decorator has wrapped it. It keeps the original, whose future must be cancelled if it never runs. */
public record DecoratedTask(Runnable original, Runnable decorated) implements Runnable {

    /** Returns a task without its decoration, if it has any. */
    public static Runnable originalOf(Runnable task) {
        return task instanceof DecoratedTask wrapper ? wrapper.original : task;
    }

    @Override
    public void run() {
        decorated.run();
    }
}
