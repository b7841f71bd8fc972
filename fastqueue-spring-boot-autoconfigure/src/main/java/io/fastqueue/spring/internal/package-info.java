/** Not API, nor are its sub-packages. What the Spring features share: the queues and consumers of a context, key expressions and the start-up failure. */
@NullMarked
package io.fastqueue.spring.internal;

import org.jspecify.annotations.NullMarked;
