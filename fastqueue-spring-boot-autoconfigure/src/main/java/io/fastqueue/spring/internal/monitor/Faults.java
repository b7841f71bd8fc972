package io.fastqueue.spring.internal.monitor;

import io.fastqueue.spring.internal.monitor.Trouble.Kind;
import io.fastqueue.worker.QueueConsumer.State;
import io.fastqueue.worker.internal.DurableSource.Diagnosis;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The troubles that one snapshot shows, and that therefore begin and end with the state that it reports. */
final class Faults {

    private Faults() {}

    /** Returns the faults of a queue's storage and consumer, gravest first. {@code subject} names the queue. */
    static List<Trouble> of(String subject, @Nullable Diagnosis storage, @Nullable Consumption consumer) {
        List<Trouble> faults = new ArrayList<>();
        if (consumer != null && consumer.state() == State.DEAD) {
            faults.add(new Trouble(
                    Kind.DEAD,
                    subject + "has lost a worker of its " + consumer.noun() + ", whose thread has ended.",
                    "Look in the log for what ended it, and restart the application."));
        }
        if (storage != null) {
            faults.add(new Trouble(Kind.STORAGE, subject + storage.cause() + ".", storage.remedy() + "."));
        }
        if (consumer != null) {
            if (consumer.state() == State.BLOCKED) {
                faults.add(blocked(subject, consumer));
            }
            consumer.stages().stream()
                    .filter(Consumption.Stage::stuck)
                    .max(Comparator.comparing(Consumption.Stage::longestCall))
                    .ifPresent(stage -> faults.add(new Trouble(
                            Kind.STUCK,
                            subject + "has a call of its " + stage.noun() + " that has run for "
                                    + Troubles.inWords(stage.longestCall()) + ".",
                            "Look at its stack in the log, and set " + stage.keys() + "timeout.")));
        }
        return faults;
    }

    private static Trouble blocked(String subject, Consumption consumer) {
        Consumption.Stage worst =
                Collections.max(consumer.stages(), Comparator.comparingLong(Consumption.Stage::failed));
        return new Trouble(
                Kind.BLOCKED,
                subject + "is blocked: " + consumer.deadLetters() + " dead letter(s) of its " + consumer.noun()
                        + " fill their store."
                        + (worst.lastError() == null
                                ? ""
                                : " Its " + worst.noun() + " last threw " + worst.lastError() + "."),
                "Replay or discard them. To lose the oldest instead, set " + worst.keys()
                        + "dead-letter-overflow to drop-oldest.");
    }
}
