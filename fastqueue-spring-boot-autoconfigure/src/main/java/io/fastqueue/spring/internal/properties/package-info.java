/** Reads and checks the {@code fastqueue.*} properties, and applies those of listeners and stages. The records give the keys. */
@NullMarked
package io.fastqueue.spring.internal.properties;

import org.jspecify.annotations.NullMarked;
