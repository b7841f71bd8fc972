package io.fastqueue.benchmark;

/** The ways to have work done after a commit that {@link DatabaseBenchmark} compares. */
public enum DatabaseContender {
    LISTENER("@QueueListener on jdbc"),
    OTHER_INSTANCE("@QueueListener on another instance"),
    DB_SCHEDULER("db-scheduler"),
    MODULITH("Spring Modulith"),
    NO_QUEUE("The orders alone");

    private final String label;

    DatabaseContender(String label) {
        this.label = label;
    }

    @Override
    public String toString() {
        return label;
    }
}
