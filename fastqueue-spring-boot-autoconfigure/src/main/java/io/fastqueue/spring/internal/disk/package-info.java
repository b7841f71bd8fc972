/** Builds the declared queues that are on disk. Not API. The rest of the module knows them only as a {@code DurableSource}. */
@NullMarked
package io.fastqueue.spring.internal.disk;

import org.jspecify.annotations.NullMarked;
