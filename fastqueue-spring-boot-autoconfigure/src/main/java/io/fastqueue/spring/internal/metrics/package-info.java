/** The Micrometer meters. */
@NullMarked
package io.fastqueue.spring.internal.metrics;

import org.jspecify.annotations.NullMarked;
