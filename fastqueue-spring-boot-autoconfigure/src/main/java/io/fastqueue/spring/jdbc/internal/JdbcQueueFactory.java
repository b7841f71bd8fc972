package io.fastqueue.spring.jdbc.internal;

import io.fastqueue.IQueue;
import io.fastqueue.Overflow;
import io.fastqueue.spring.internal.codec.Codecs;
import io.fastqueue.spring.internal.properties.BeanReference;
import io.fastqueue.spring.internal.properties.JdbcProperties;
import io.fastqueue.spring.internal.properties.QueueDeclaration;
import io.fastqueue.spring.internal.properties.QueueFactory;
import io.fastqueue.spring.jdbc.JdbcQueue;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Checks the declarations of queues in a database, and builds the queues. It exists also where Spring's JDBC support does not. */
public final class JdbcQueueFactory implements QueueFactory {

    private final JdbcProperties settings;
    private final ConfigurableListableBeanFactory beans;
    private final Map<DataSource, Poller> pollers = new HashMap<>();

    public JdbcQueueFactory(JdbcProperties settings, ConfigurableListableBeanFactory beans) {
        this.settings = settings;
        this.beans = beans;
    }

    @Override
    public Class<?> check(QueueDeclaration queue) {
        String subject = "The jdbc queue '" + queue.name() + "' ";
        if (!Stream.of(
                        "org.springframework.jdbc.core.JdbcTemplate",
                        "org.springframework.boot.jdbc.init.DataSourceScriptDatabaseInitializer")
                .allMatch(name -> ClassUtils.isPresent(name, beans.getBeanClassLoader()))) {
            throw queue.invalid(
                    "implementation",
                    subject + "needs Spring's JDBC support, which is not on the class path.",
                    "Add the dependency org.springframework.boot:spring-boot-starter-jdbc.");
        }
        if (queue.properties().overflow() == Overflow.DROP_OLDEST) {
            throw queue.invalid(
                    "overflow",
                    subject + "cannot drop its oldest elements, since another instance may have fetched them.",
                    "Set " + queue.key("overflow") + " to reject or block.");
        }
        Codecs.check(queue, beans);
        return JdbcQueue.class;
    }

    @Override
    public synchronized IQueue<Object> create(QueueDeclaration queue) {
        RowFormat format = new RowFormat(Codecs.elements(queue, beans), Codecs.contexts(queue, beans));
        Function<Object, @Nullable Object> key =
                queue.keyFunction(() -> Codecs.typeOf(queue, beans), beans.getBeanClassLoader());
        Poller poller = pollers.computeIfAbsent(dataSourceOf(queue), this::newPoller);
        TableQueue<Object> created = new TableQueue<>(
                queue.builder(), format, key, queue.properties().maxPerKey(), poller);
        poller.open(created);
        return created;
    }

    private DataSource dataSourceOf(QueueDeclaration queue) {
        BeanReference named =
                queue.bean("jdbc.data-source", queue.properties().jdbc().dataSource());
        DataSource source = named != null
                ? named.resolve(beans, DataSource.class, null)
                : beans.getBeanProvider(DataSource.class).getIfUnique();
        if (source == null) {
            throw queue.invalid(
                    "implementation",
                    "The jdbc queue '" + queue.name() + "' needs one DataSource bean.",
                    "Set spring.datasource.url or, if there are several, " + queue.key("jdbc.data-source") + ".");
        }
        return source;
    }

    private Poller newPoller(DataSource source) {
        Database database = new Database(source);
        try {
            return new Poller(database, Schema.open(database, settings), InstantSource.system());
        } catch (RuntimeException e) {
            database.close();
            throw e;
        }
    }

    @Override
    public boolean measuresElements(QueueDeclaration queue) {
        return true;
    }
}
