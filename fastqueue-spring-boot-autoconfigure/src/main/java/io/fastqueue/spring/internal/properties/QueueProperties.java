package io.fastqueue.spring.internal.properties;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.QueueBuilder;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.ResolvableType;
import org.springframework.util.unit.DataSize;

/**
 * The keys of one queue. A component added here, or to a record nested here, is bound, inherited from the defaults,
 * validated, suggested for typos and offered by IDEs with no other change.
 *
 * @param implementation Kind of queue: cqueue is lock-free, stdqueue uses locks, disk keeps files, jdbc keeps rows in a database, kafka passes through a topic.
 * @param capacity Exact number of elements that the queue can hold, at least 8192.
 * @param rate Limit on elements popped per second, or 0 for none.
 * @param burst Elements that may be popped at once after a pause, or 0 for the rate rounded up. No effect without a rate.
 * @param maxBytes Limit on the total size of the queued elements, or 0 for none.
 * @param overflow What push does with an element that does not fit.
 * @param type Class of the elements, with any type arguments. When set, injecting the queue with another element type fails at start-up. Kafka needs it.
 * @param sizer Name of a ToLongFunction bean that measures elements for max-bytes. Byte arrays, ByteBuffer, CharSequence and ByteSized need none, and nor does a queue on disk.
 * @param mapper Name of a Jackson mapper bean that writes and reads the elements of a durable queue. Defaults to one of the queue's own.
 * @param codec Name of an io.fastqueue.Codec bean that writes and reads the elements of a durable queue, in place of JSON.
 * @param key SpEL expression on an element, such as tenant. Equal keys keep their order. Defaults to the listener's key.
 * @param maxPerKey Most elements that may wait under one key, or 0 for no limit.
 * @param propagateContext Whether the trace and MDC of a push reach the handler. Needs io.micrometer:context-propagation.
 * @param transactional Whether a push inside a read-write transaction takes effect only at the commit.
 * @param executor Whether the queue runs tasks, through an AsyncTaskExecutor bean named after it, such as mailExecutor.
 * @param listener How the queue's listener method is run.
 * @param disk Where the elements go when the implementation is disk, and where a kafka queue keeps what is not yet sent.
 * @param jdbc Where the elements go when the implementation is jdbc.
 * @param kafka Where the elements go when the implementation is kafka.
 */
public record QueueProperties(
        @DefaultValue("cqueue") QueueKind implementation,

        @DefaultValue("" + QueueBuilder.DEFAULT_CAPACITY)
        @Allowed(
                value = "a whole number from " + IQueue.MIN_CAPACITY + " to " + IQueue.MAX_CAPACITY,
                min = IQueue.MIN_CAPACITY,
                max = IQueue.MAX_CAPACITY)
        int capacity,

        @DefaultValue("0") @Allowed(Allowed.RATE) double rate,

        @DefaultValue("0") @Allowed(Allowed.BURST) long burst,

        @DefaultValue("0")
        @Allowed("a whole number of B, KB, MB, GB or TB, such as 32MB or 33554432, or 0 for no limit")
        DataSize maxBytes,

        @DefaultValue("reject") Overflow overflow,

        @Allowed(
                "the full name of a class on the class path, such as java.lang.String or java.util.List<java.lang.String>")
        @Nullable
        ResolvableType type,

        @Nullable String sizer,
        @Nullable String mapper,
        @Nullable String codec,
        @Nullable String key,

        @DefaultValue("0") @Allowed("a whole number, or 0 for no limit")
        int maxPerKey,

        @DefaultValue("false") @Allowed(Allowed.BOOLEAN) boolean propagateContext,
        @DefaultValue("true") @Allowed(Allowed.BOOLEAN) boolean transactional,
        @DefaultValue("false") @Allowed(Allowed.BOOLEAN) boolean executor,

        @DefaultValue @NestedConfigurationProperty ListenerProperties listener,

        @DefaultValue @NestedConfigurationProperty DiskQueueProperties disk,
        @DefaultValue @NestedConfigurationProperty JdbcQueueProperties jdbc,
        @DefaultValue @NestedConfigurationProperty KafkaQueueProperties kafka) {}
