/**
 * Counters and sampled times, which workers write and monitoring reads. Not API.
 */
@NullMarked
package io.fastqueue.worker.internal.stats;

import org.jspecify.annotations.NullMarked;
