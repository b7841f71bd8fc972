/**
 * How results, with their contexts and acknowledgments, get from one stage to the next. Not API.
 */
@NullMarked
package io.fastqueue.worker.internal.link;

import org.jspecify.annotations.NullMarked;
