/**
 * What makes a listener an {@code ExecutorService}. Not API.
 */
@NullMarked
package io.fastqueue.worker.internal.executor;

import org.jspecify.annotations.NullMarked;
