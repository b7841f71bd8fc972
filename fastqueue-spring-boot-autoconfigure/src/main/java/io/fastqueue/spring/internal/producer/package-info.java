/** What Spring and Reactor know of a thread that pushes: its transaction, and whether it may block. */
@NullMarked
package io.fastqueue.spring.internal.producer;

import org.jspecify.annotations.NullMarked;
