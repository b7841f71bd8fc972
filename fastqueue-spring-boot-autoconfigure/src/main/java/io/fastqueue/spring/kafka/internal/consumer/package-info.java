/** The way from the topic to a pop or a worker: group membership, fetching, and the commit of offsets. */
@NullMarked
package io.fastqueue.spring.kafka.internal.consumer;

import org.jspecify.annotations.NullMarked;
