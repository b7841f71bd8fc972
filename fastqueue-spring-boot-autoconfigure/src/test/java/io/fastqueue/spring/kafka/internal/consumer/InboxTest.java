package io.fastqueue.spring.kafka.internal.consumer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The order of replays and live records. The first character of a name is the record's key, and a replay's ends in "!". */
class InboxTest {
    private final DeadLetterSink deadLetters = mock(DeadLetterSink.class);
    private boolean hasKey;
    private final Inbox inbox = new Inbox("q", () -> hasKey);

    @BeforeEach
    void start() {
        inbox.startFetching();
    }

    private List<FetchedRecord> records(String... names) {
        return Stream.of(names).map(this::record).toList();
    }

    private FetchedRecord record(String name) {
        ConsumerRecord<byte[], byte[]> raw =
                new ConsumerRecord<>("q", 0, 0, name.substring(0, 1).getBytes(UTF_8), new byte[0]);
        return new FetchedRecord(name, null, raw, new OffsetTracker(), deadLetters) {
            @Override
            public boolean isReplay() {
                return name.endsWith("!");
            }
        };
    }

    private void addLive(String... names) {
        inbox.add(records(names), () -> false);
    }

    private List<Object> take(int count) {
        return inbox.queue.tryPopBulk(count).stream().map(FetchedRecord::open).toList();
    }

    @Test
    void replaysTakeTurnsWithTheRecordsThatWaitAndWithThoseThatCome() {
        addLive("a1", "a2");
        inbox.addReplays(records("a3!", "a4!", "a5!", "a6!", "a7!"));
        addLive("a8");

        assertThat(take(10)).containsExactly("a3!", "a1", "a4!", "a2", "a5!", "a8", "a6!", "a7!");
        assertThat(inbox.delivered()).isEqualTo(8);
    }

    @Test
    void anAdditionBeforeEachTakeCostsNeitherKindItsTurn() {
        inbox.addReplays(records("a!", "b!", "c!"));
        List<Object> taken = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            addLive("x" + i);
            taken.addAll(take(1));
        }

        assertThat(taken).containsExactly("a!", "x0", "b!", "x1", "c!");
    }

    @Test
    void noLiveRecordOvertakesAReplayOfItsKey() {
        hasKey = true;
        addLive("c3", "d1", "a2");
        inbox.addReplays(records("a1!", "b1!", "c1!", "c2!", "e1!"));

        assertThat(take(10)).containsExactly("a1!", "c1!", "c2!", "c3", "b1!", "d1", "a2", "e1!");
    }

    @Test
    void replaysDoNotPauseTheFetching() {
        inbox.addReplays(records(Collections.nCopies(10_000, "a!").toArray(String[]::new)));

        assertThat(inbox.wantsMore()).isTrue();
    }
}
