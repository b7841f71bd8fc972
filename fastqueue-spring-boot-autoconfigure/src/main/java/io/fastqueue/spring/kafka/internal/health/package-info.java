/** What an admin client finds out about the topic: the group's lag, and outages. */
@NullMarked
package io.fastqueue.spring.kafka.internal.health;

import org.jspecify.annotations.NullMarked;
