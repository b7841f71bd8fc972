package io.fastqueue.benchmark;

import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** An element that makes about 90 bytes of JSON. */
record Order(long number, String customer, String items) {

    static final int ACCOUNTS = 1000;

    static Order numbered(long number) {
        return new Order(number, "customer@example.com", "2 x paperback, gift-wrapped");
    }

    /** Returns a channel whose producer stays within a number of elements of the consumers. */
    static Channel sending(Consumer<Order> send, Tallies tallies, int maxAhead) {
        return new Channel(tally -> {
            if (tally.produced() - tallies.sum(Tally::delivered) > maxAhead) {
                LockSupport.parkNanos(1_000_000);
                return;
            }
            for (int i = 0; i < Load.RUN; i++) {
                send.accept(numbered(tally.produce().number));
            }
        });
    }

    /** Returns the key for a keyed listener. */
    public int account() {
        return (int) (number % ACCOUNTS);
    }

    void deliver(Tally tally) {
        tally.consume(new Message(number, 0));
    }

    static void deliver(List<Order> orders, Tallies tallies) {
        Tally tally = tallies.own();
        orders.forEach(order -> order.deliver(tally));
    }
}
