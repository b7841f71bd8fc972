/** Not API. Finds and calls listener methods, starts and stops consumers, and hands over what is left at the close. */
@NullMarked
package io.fastqueue.spring.listener.internal;

import org.jspecify.annotations.NullMarked;
