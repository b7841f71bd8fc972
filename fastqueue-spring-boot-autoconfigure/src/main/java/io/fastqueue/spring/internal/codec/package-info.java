/** Turns the elements of a durable queue, and the contexts of their pushes, into stored data and back. */
@NullMarked
package io.fastqueue.spring.internal.codec;

import org.jspecify.annotations.NullMarked;
