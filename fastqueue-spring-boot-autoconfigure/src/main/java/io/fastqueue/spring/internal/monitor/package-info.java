/** The thread that watches the queues, its log lines, and the snapshot that the endpoint, the meters and health show. It imports neither Actuator nor Micrometer. */
@NullMarked
package io.fastqueue.spring.internal.monitor;

import org.jspecify.annotations.NullMarked;
