/**
 * Which worker gets which element and when: keys, retries, rates and outages. Not API.
 */
@NullMarked
package io.fastqueue.worker.internal.schedule;

import org.jspecify.annotations.NullMarked;
