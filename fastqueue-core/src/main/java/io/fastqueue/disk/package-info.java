/** A queue in files, whose elements survive a crash or a restart. */
@NullMarked
package io.fastqueue.disk;

import org.jspecify.annotations.NullMarked;
