/**
 * The Kafka queue. Not API. Only this package and those within it may import Kafka. The rest of the module knows the queue only
 * as what {@link io.fastqueue.spring.kafka.internal.KafkaQueueFactory} builds. {@code TopicQueue} puts it together from the
 * parts in the other packages, whose imports follow these arrows:
 *
 * <pre>
 * deadletter -> consumer -> health -> producer -> format, client
 * </pre>
 */
@NullMarked
package io.fastqueue.spring.kafka.internal;

import org.jspecify.annotations.NullMarked;
