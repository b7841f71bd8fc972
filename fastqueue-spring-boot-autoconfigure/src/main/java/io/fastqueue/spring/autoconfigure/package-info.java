/** Makes beans of the queues that the properties declare, and of what runs and shows them. No other package imports this one. */
@NullMarked
package io.fastqueue.spring.autoconfigure;

import org.jspecify.annotations.NullMarked;
