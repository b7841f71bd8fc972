/** How an element becomes a Kafka record, and a record an element. */
@NullMarked
package io.fastqueue.spring.kafka.internal.format;

import org.jspecify.annotations.NullMarked;
