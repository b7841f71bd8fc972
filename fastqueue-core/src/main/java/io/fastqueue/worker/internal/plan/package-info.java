/**
 * The description of a listener or pipeline, which the builders write. Not API.
 */
@NullMarked
package io.fastqueue.worker.internal.plan;

import org.jspecify.annotations.NullMarked;
