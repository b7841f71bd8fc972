/**
 * Threads that consume a queue and lose nothing: {@link io.fastqueue.worker.Listener}, what it shares with
 * pipelines, and {@link io.fastqueue.worker.QueueExecutor}, which is built on it. May import {@code io.fastqueue} and the packages below it.
 */
@NullMarked
package io.fastqueue.worker;

import org.jspecify.annotations.NullMarked;
