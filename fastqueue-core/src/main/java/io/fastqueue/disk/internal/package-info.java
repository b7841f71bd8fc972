/** The files of a disk queue, and the store over them. This is not API. */
@NullMarked
package io.fastqueue.disk.internal;

import org.jspecify.annotations.NullMarked;
