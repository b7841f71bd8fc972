/** What the other packages share: Kafka's clients and their settings, the threads that use them, and the list of troubles. */
@NullMarked
package io.fastqueue.spring.kafka.internal.client;

import org.jspecify.annotations.NullMarked;
