/** The way from a push to the topic: the local queue, and the thread that sends from it. */
@NullMarked
package io.fastqueue.spring.kafka.internal.producer;

import org.jspecify.annotations.NullMarked;
