package io.fastqueue.spring.internal.codec;

import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Knows the generated classes that JSON cannot copy, and for which Jackson's own errors give the wrong advice. */
final class GeneratedTypes {

    private GeneratedTypes() {}

    /** Returns the cause and the remedy, or null for any other class. */
    static @Nullable String problemOf(Class<?> type) {
        for (Class<?> marker : ClassUtils.getAllInterfacesForClassAsSet(type)) {
            if (marker.getName().equals("com.google.protobuf.MessageLite")) {
                return type.getName() + " is a Protobuf message, which Jackson cannot copy. Give the queue a codec";
            }
            if (marker.getName().equals("org.hibernate.proxy.HibernateProxy")) {
                return "this " + type.getSuperclass().getName() + " is a Hibernate proxy, whose fields are in another"
                        + " object. Push the entity's id, a record, or what Hibernate.unproxy returns";
            }
        }
        return null;
    }
}
