/** What a queue with {@code implementation: jdbc} offers beyond {@code IQueue}. It imports only the core. */
@NullMarked
package io.fastqueue.spring.jdbc;

import org.jspecify.annotations.NullMarked;
