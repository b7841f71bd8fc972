/**
 * One call of the user's code: its context, its timeout, and what follows if it throws. Not API.
 */
@NullMarked
package io.fastqueue.worker.internal.call;

import org.jspecify.annotations.NullMarked;
