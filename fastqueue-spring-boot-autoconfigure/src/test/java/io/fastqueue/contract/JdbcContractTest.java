package io.fastqueue.contract;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 20, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class JdbcContractTest {

    @Nested
    class BulkTopic extends BulkTest {}

    @Nested
    @Tag("long")
    class BytesTopic extends BytesTest {}

    @Nested
    class CloseTopic extends CloseTest {}

    @Nested
    class DelayTopic extends DelayTest {}

    @Nested
    class EdgesTopic extends EdgesTest {}

    @Nested
    class KeyTopic extends KeyTest {}

    @Nested
    @Tag("long")
    class OrderAndCapacityTopic extends OrderAndCapacityTest {}

    @Nested
    class OverflowTopic extends OverflowTest {}

    @Nested
    class RateTopic extends RateTest {}

    @Nested
    @Tag("long")
    class TrafficTopic extends TrafficTest {}

    @Nested
    class TransactionTopic extends TransactionTest {}

    @Nested
    class UserCodeTopic extends UserCodeTest {}

    @Nested
    class WaitingTopic extends WaitingTest {}

    @Nested
    class WakeUpTopic extends WakeUpTest {}
}
