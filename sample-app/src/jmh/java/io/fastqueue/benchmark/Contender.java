package io.fastqueue.benchmark;

import com.conversantmedia.util.concurrent.DisruptorBlockingQueue;
import com.lmax.disruptor.LiteBlockingWaitStrategy;
import com.lmax.disruptor.WaitStrategy;
import com.lmax.disruptor.YieldingWaitStrategy;
import io.fastqueue.CQueue;
import io.fastqueue.Implementation;
import io.fastqueue.PushContext;
import io.fastqueue.QueueBuilder;
import io.fastqueue.StdQueue;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.agrona.concurrent.ManyToManyConcurrentArrayQueue;
import org.agrona.concurrent.ManyToOneConcurrentArrayQueue;
import org.agrona.concurrent.OneToOneConcurrentArrayQueue;
import org.jctools.queues.MpmcArrayQueue;
import org.jctools.queues.MpscArrayQueue;
import org.jctools.queues.MpscBlockingConsumerArrayQueue;
import org.jctools.queues.SpmcArrayQueue;
import org.jctools.queues.SpscArrayQueue;

/** The queues that are compared. */
public enum Contender {
    CQUEUE("CQueue"),
    STDQUEUE("StdQueue"),
    CQUEUE_RATE("CQueue, rate limit"),
    CQUEUE_BYTES("CQueue, byte limit"),
    CQUEUE_LIMITS("CQueue, both limits"),
    CQUEUE_CONTEXT("CQueue, context"),
    CQUEUE_BEAN("CQueue, Spring bean"),
    ARRAY_BLOCKING("ArrayBlockingQueue"),
    LINKED_BLOCKING("LinkedBlockingQueue"),
    CONVERSANT("Conversant DisruptorBlockingQueue"),
    MPSC_BLOCKING("JCTools MpscBlockingConsumerArrayQueue"),
    LMAX_LITE_BLOCKING("LMAX Disruptor, lite blocking"),
    LMAX_YIELDING("LMAX Disruptor, yielding"),
    MPMC("JCTools MpmcArrayQueue"),
    MPSC("JCTools MpscArrayQueue"),
    SPMC("JCTools SpmcArrayQueue"),
    SPSC("JCTools SpscArrayQueue"),
    AGRONA_MPMC("Agrona ManyToMany"),
    AGRONA_MPSC("Agrona ManyToOne"),
    AGRONA_SPSC("Agrona OneToOne"),
    JOX("Jox Channel");

    /** Elements per second, and a number of bytes, that no row reaches. */
    static final int OUT_OF_REACH = 1_000_000_000;

    /** The one value that the contenders with a context carry. Every thread has it. */
    static final ThreadLocal<String> TRACE = ThreadLocal.withInitial(() -> "trace");

    private final String label;

    Contender(String label) {
        this.label = label;
    }

    /** Returns whether the queue is correct with that many threads on each side. */
    boolean supports(int producers, int consumers) {
        return switch (this) {
            case MPSC_BLOCKING, LMAX_LITE_BLOCKING, LMAX_YIELDING, MPSC, AGRONA_MPSC -> consumers == 1;
            case SPMC -> producers == 1;
            case SPSC, AGRONA_SPSC -> producers == 1 && consumers == 1;
            default -> true;
        };
    }

    /** Returns a new, empty queue with default settings, but for what its label and the load say. */
    Channel open(Load load, Tallies tallies) {
        if (!supports(load.producers(), load.consumers())) {
            throw new IllegalArgumentException(label + " does not support " + load);
        }
        int capacity = load.capacity();
        QueueBuilder<Message> ours =
                QueueBuilder.<Message>named(Application.QUEUE).capacity(capacity);
        return switch (this) {
            case CQUEUE -> drive(ours, load);
            case STDQUEUE -> drive(ours.implementation(Implementation.STDQUEUE), load);
            case CQUEUE_RATE -> drive(ours.rate(OUT_OF_REACH), load);
            case CQUEUE_BYTES -> drive(ours.maxBytes(OUT_OF_REACH, Message::bytes), load);
            case CQUEUE_LIMITS -> drive(ours.rate(OUT_OF_REACH).maxBytes(OUT_OF_REACH, Message::bytes), load);
            case CQUEUE_CONTEXT -> drive(ours.context(Contender::captureTrace), load);
            case CQUEUE_BEAN -> {
                Application application = new Application(List.of(Application.KEYS + "capacity=" + capacity));
                yield Channels.fastqueue(application.queue(), load).closedBy(application::close);
            }
            case ARRAY_BLOCKING -> Channels.blocking(new ArrayBlockingQueue<>(capacity), load);
            case LINKED_BLOCKING -> Channels.blocking(new LinkedBlockingQueue<>(capacity), load);
            case CONVERSANT -> Channels.blocking(new DisruptorBlockingQueue<>(capacity), load);
            case MPSC_BLOCKING -> PeerChannels.blockingConsumer(new MpscBlockingConsumerArrayQueue<>(capacity), load);
            case LMAX_LITE_BLOCKING -> disruptor(new LiteBlockingWaitStrategy(), load, tallies);
            case LMAX_YIELDING -> disruptor(new YieldingWaitStrategy(), load, tallies);
            case MPMC -> Channels.spinning(new MpmcArrayQueue<>(capacity), load);
            case MPSC -> Channels.spinning(new MpscArrayQueue<>(capacity), load);
            case SPMC -> Channels.spinning(new SpmcArrayQueue<>(capacity), load);
            case SPSC -> Channels.spinning(new SpscArrayQueue<>(capacity), load);
            case AGRONA_MPMC -> PeerChannels.agrona(new ManyToManyConcurrentArrayQueue<>(capacity), load);
            case AGRONA_MPSC -> PeerChannels.agrona(new ManyToOneConcurrentArrayQueue<>(capacity), load);
            case AGRONA_SPSC -> PeerChannels.agrona(new OneToOneConcurrentArrayQueue<>(capacity), load);
            case JOX -> new JoxPort(capacity).channel();
        };
    }

    /** Returns a new, empty queue for the benchmarks that have loops of their own. */
    Port port(int capacity) {
        return switch (this) {
            case CQUEUE -> new Port.Fast(new CQueue<>(capacity));
            case STDQUEUE -> new Port.Fast(new StdQueue<>(capacity));
            case ARRAY_BLOCKING -> new Port.Blocking(new ArrayBlockingQueue<>(capacity));
            case LINKED_BLOCKING -> new Port.Blocking(new LinkedBlockingQueue<>(capacity));
            default -> throw new IllegalArgumentException(label + " takes part only in transfers");
        };
    }

    private static Channel drive(QueueBuilder<Message> queue, Load load) {
        return Channels.fastqueue(queue.build(), load);
    }

    /** The consumer takes all that is ready, whatever the batch. */
    private static Channel disruptor(WaitStrategy waitStrategy, Load load, Tallies tallies) {
        return new Ring(waitStrategy, load)
                .then(1, Integer.MAX_VALUE, tallies.add()::consume)
                .start();
    }

    private static PushContext captureTrace() {
        String trace = TRACE.get();
        return () -> {
            TRACE.set(trace);
            return TRACE::remove;
        };
    }

    @Override
    public String toString() {
        return label;
    }
}
