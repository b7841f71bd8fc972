/**
 * Workers and their threads: the loop, fusion, the watchdog, starting and stopping. Not API.
 */
@NullMarked
package io.fastqueue.worker.internal.run;

import org.jspecify.annotations.NullMarked;
