/** Dead letters on Kafka: their topic, the topic that records what became of them, and replays. */
@NullMarked
package io.fastqueue.spring.kafka.internal.deadletter;

import org.jspecify.annotations.NullMarked;
