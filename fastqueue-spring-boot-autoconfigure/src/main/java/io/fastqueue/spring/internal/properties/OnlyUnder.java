package io.fastqueue.spring.internal.properties;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Limits a key of a record that is used in several places to one of them. Elsewhere the key is unknown. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.RECORD_COMPONENT)
@interface OnlyUnder {

    /** The key that holds the record, or the map of records. */
    String value();
}
