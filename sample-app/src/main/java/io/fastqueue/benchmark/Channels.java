package io.fastqueue.benchmark;

import static io.fastqueue.IQueue.DEFAULT_WAIT;
import static io.fastqueue.benchmark.Load.RUN;

import io.fastqueue.IQueue;
import io.fastqueue.benchmark.Load.Idle;
import io.fastqueue.limit.RateLimiter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jctools.queues.MessagePassingQueue;
import org.jspecify.annotations.Nullable;

/** Drives each family of queues through the fastest calls that it has for a load. */
final class Channels {

    private Channels() {}

    static Channel fastqueue(IQueue<Message> queue, Load load) {
        if (load.batch() > 1) {
            return fastqueueBulk(queue, load.batch());
        }
        return load.calls() == Calls.TRY ? fastqueueTrying(queue, load.idle()) : new Port.Fast(queue).channel();
    }

    private static Channel fastqueueTrying(IQueue<Message> queue, Idle idle) {
        return new Channel(retrying(queue::tryPush, idle), polling(queue::tryPop, idle));
    }

    private static Channel fastqueueBulk(IQueue<Message> queue, int batch) {
        return new Channel(
                tally -> {
                    Message[] messages = new Message[batch];
                    for (int i = 0; i < batch; i++) {
                        messages[i] = tally.produce();
                    }
                    List<Message> all = Arrays.asList(messages);
                    int pushed = queue.waitPushBulk(all, DEFAULT_WAIT);
                    while (pushed < batch) {
                        pushed += queue.waitPushBulk(all.subList(pushed, batch), DEFAULT_WAIT);
                    }
                },
                tally -> consumeAll(queue.waitPopBulk(batch, DEFAULT_WAIT), tally));
    }

    /** The limit is lifted at the end, so that the backlog does not take its time. */
    static Channel rateLimited(IQueue<Message> queue, int perSecond, int burst) {
        queue.setRateLimit(perSecond, burst);
        return new Port.Fast(queue).channel().drainedBy(tally -> queue.setRateLimit(0, 0));
    }

    /** The same for a queue that has no limit of its own. */
    static Channel paced(Port port, int perSecond, int burst) {
        RateLimiter limiter = new RateLimiter(perSecond, burst);
        Channel.Side consumer = tally -> {
            if (limiter.waitAcquire(1, DEFAULT_WAIT)) {
                tally.consume(port.take());
            }
        };
        return new Channel(port.channel().producer(), consumer).drainedBy(tally -> limiter.setLimit(0, 0));
    }

    /** These queues have a bulk pop but no bulk push. */
    static Channel blocking(BlockingQueue<Message> queue, Load load) {
        int batch = load.batch();
        Channel single = new Port.Blocking(queue).channel();
        if (batch > 1) {
            return new Channel(single.producer(), tally -> consumeAll(takeBatch(queue, batch), tally));
        }
        return single;
    }

    /** Takes what is there, up to {@code batch} elements, or waits for one. */
    static <T> List<T> takeBatch(BlockingQueue<T> queue, int batch) throws InterruptedException {
        List<T> elements = new ArrayList<>(batch);
        if (queue.drainTo(elements, batch) == 0) {
            elements.add(queue.take());
        }
        return elements;
    }

    /** Uses the relaxed calls, which may fail early and so spare a look at the other side's index. */
    static Channel spinning(MessagePassingQueue<Message> queue, Load load) {
        int batch = load.batch();
        Idle idle = load.idle();
        if (batch == 1) {
            return new Channel(offering(queue, load), polling(queue::relaxedPoll, idle));
        }
        return new Channel(offering(queue, load), tally -> {
            if (queue.drain(tally::consume, batch) == 0) {
                idle.pause();
            }
        });
    }

    static Channel.Side offering(MessagePassingQueue<Message> queue, Load load) {
        int batch = load.batch();
        Idle idle = load.idle();
        if (batch == 1) {
            return retrying(queue::relaxedOffer, idle);
        }
        return tally -> {
            if (queue.fill(tally::produce, batch) == 0) {
                idle.pause();
            }
        };
    }

    static Channel.Side retrying(Predicate<Message> offer, Idle idle) {
        return tally -> {
            for (int i = 0; i < RUN; i++) {
                Message message = tally.produce();
                while (!offer.test(message)) {
                    idle.pause();
                }
            }
        };
    }

    static Channel.Side polling(Supplier<@Nullable Message> poll, Idle idle) {
        return tally -> {
            for (int i = 0; i < RUN; i++) {
                Message message = poll.get();
                if (message == null) {
                    idle.pause();
                } else {
                    tally.consume(message);
                }
            }
        };
    }

    static void consumeAll(List<Message> messages, Tally tally) {
        for (int i = 0, size = messages.size(); i < size; i++) {
            tally.consume(messages.get(i));
        }
    }
}
