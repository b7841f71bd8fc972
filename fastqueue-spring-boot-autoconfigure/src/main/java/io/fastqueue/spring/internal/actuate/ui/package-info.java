/** The live page, whose files lie beside these classes. May import Actuator and nothing of fastqueue. */
@NullMarked
package io.fastqueue.spring.internal.actuate.ui;

import org.jspecify.annotations.NullMarked;
