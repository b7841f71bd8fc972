package io.fastqueue.spring.jdbc.internal;

import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.zaxxer.hikari.HikariDataSource;
import io.fastqueue.BuilderSettings;
import io.fastqueue.Codec;
import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.QueueBuilder;
import io.fastqueue.contract.QueueContract;
import io.fastqueue.spring.internal.properties.JdbcProperties;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.LongSupplier;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;

/** Gives one test of the contract suite its jdbc queues, in a new H2 database. Their due times go by the first one's clock. */
public final class ContractDatabase implements QueueContract.Database {

    private static final JdbcProperties DEFAULTS =
            new Binder(new MapConfigurationPropertySource(Map.of())).bindOrCreate("jdbc", JdbcProperties.class);

    private final HikariDataSource pool = new HikariDataSource();
    private final List<TableQueue<?>> queues = new ArrayList<>();
    private Poller poller;

    @Override
    @SuppressWarnings("unchecked")
    public <T> IQueue<T> open(BuilderSettings<T> settings, Codec<T> codec) {
        assumeFalse(settings.overflow() == Overflow.DROP_OLDEST, "it has no drop-oldest");
        if (poller == null) {
            poller = newPoller(settings.clock());
        }
        TableQueue<T> queue = new TableQueue<>(
                QueueBuilder.<FetchedRow>named(settings.name() + (queues.isEmpty() ? "" : queues.size()))
                        .capacity(settings.capacity())
                        .overflow(settings.overflow())
                        .clock(settings.clock()),
                new RowFormat((Codec<Object>) codec, null),
                settings.key(),
                settings.maxPerKey(),
                poller);
        queues.add(queue);
        poller.open(queue);
        queue.setRateLimit(settings.rate(), settings.burst());
        if (settings.sizeOf() != null) {
            queue.setByteLimit(settings.maxBytes(), settings.sizeOf());
        }
        queue.start();
        return queue;
    }

    private Poller newPoller(LongSupplier nanos) {
        pool.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID());
        pool.setMinimumIdle(1);
        Database database = new Database(pool);
        Instant start = Instant.now().truncatedTo(ChronoUnit.MILLIS);
        long origin = nanos.getAsLong();
        return new Poller(database, Schema.open(database, DEFAULTS), () -> start.plusNanos(nanos.getAsLong() - origin));
    }

    @Override
    public void catchUp(IQueue<?> queue) {
        if (queue.stats().delayed() > 0) {
            poller.census.take(List.of((TableQueue<?>) queue));
            poller.awaitRound(Long.MAX_VALUE);
        }
    }

    @Override
    public void close() {
        queues.forEach(queue -> poller.close(queue)); // no other instance waits for a hand-over
        pool.close();
    }
}
