/**
 * The Kafka queue. Not API. Only this package may import Kafka, and the rest of the module knows the queue only as a
 * {@code DurableSource} that {@link io.fastqueue.spring.kafka.internal.KafkaQueueFactory} builds.
 *
 * <pre>
 * push -> outbox -> Sender -> topic -> Fetcher -> Inbox -> pop, or workers
 *                                 OffsetTracker &lt;- Delivery &lt;-'  `-> DeadLetterTopic
 * </pre>
 */
@NullMarked
package io.fastqueue.spring.kafka.internal;

import org.jspecify.annotations.NullMarked;
