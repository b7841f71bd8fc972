/** What an admin client finds out about the topic: the group's lag, outages, and whether the topic can be read. */
@NullMarked
package io.fastqueue.spring.kafka.internal.health;

import org.jspecify.annotations.NullMarked;
