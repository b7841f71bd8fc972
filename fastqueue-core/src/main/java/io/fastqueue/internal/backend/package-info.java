/**
 * The seam between a queue and its workers: the {@link io.fastqueue.internal.backend.Backend}, and the batches, envelopes
 * and acknowledgments that cross it. Not API.
 */
@NullMarked
package io.fastqueue.internal.backend;

import org.jspecify.annotations.NullMarked;
