/**
 * What a queue extends to store its elements outside the process. Not API.
 */
@NullMarked
package io.fastqueue.worker.internal.durable;

import org.jspecify.annotations.NullMarked;
