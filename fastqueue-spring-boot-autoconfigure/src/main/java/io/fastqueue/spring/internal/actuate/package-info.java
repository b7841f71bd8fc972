/** The Actuator endpoint and health. Only this package and its {@code ui} import Actuator's endpoint API. */
@NullMarked
package io.fastqueue.spring.internal.actuate;

import org.jspecify.annotations.NullMarked;
