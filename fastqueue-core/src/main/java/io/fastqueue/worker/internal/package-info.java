/**
 * What all parts of the engine share: its log, its timer thread, the run state of its workers and the leftovers of a stop.
 * The engine runs listeners and pipelines, and is in the packages below this one. Not API.
 */
@NullMarked
package io.fastqueue.worker.internal;

import org.jspecify.annotations.NullMarked;
