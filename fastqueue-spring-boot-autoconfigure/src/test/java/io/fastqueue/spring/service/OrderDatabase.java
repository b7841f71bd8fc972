package io.fastqueue.spring.service;

import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import jakarta.persistence.Version;
import java.util.UUID;
import java.util.function.IntConsumer;
import javax.sql.DataSource;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.annotation.EnableTransactionManagement;

/** A table of orders in an H2 database of its own, reached through JDBC or JPA. */
final class OrderDatabase {
    enum Access {
        JDBC(Jdbc.class),
        JPA(Jpa.class);

        final Class<?> configuration;

        Access(Class<?> configuration) {
            this.configuration = configuration;
        }
    }

    /** The table. It is read through JDBC, as another connection sees it. */
    record Rows(IntConsumer inserter, DataSource database) {
        void insert(int id) {
            inserter.accept(id);
        }

        boolean exists(int id) {
            return new JdbcTemplate(database).queryForObject("select count(*) from orders where id = ?", Long.class, id)
                    == 1;
        }
    }

    private OrderDatabase() {}

    @EnableTransactionManagement
    abstract static class H2 {
        @Bean
        DataSource database() {
            DataSource database =
                    new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");
            new JdbcTemplate(database)
                    .execute("create table orders (id int primary key, note varchar(20), version int)");
            return database;
        }
    }

    static class Jdbc extends H2 {
        @Bean
        JdbcTransactionManager transactionManager(DataSource database) {
            return new JdbcTransactionManager(database);
        }

        @Bean
        Rows rows(DataSource database) {
            return new Rows(
                    id -> new JdbcTemplate(database).update("insert into orders (id) values (?)", id), database);
        }
    }

    static class Jpa extends H2 {
        @Bean
        LocalContainerEntityManagerFactoryBean entityManagerFactory(DataSource database) {
            LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
            factory.setDataSource(database);
            factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            factory.setManagedTypes(PersistenceManagedTypes.of(Row.class.getName()));
            return factory;
        }

        @Bean
        JpaTransactionManager transactionManager(EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }

        @Bean
        Rows rows(EntityManagerFactory factory, DataSource database) {
            EntityManager entities = SharedEntityManagerCreator.createSharedEntityManager(factory);
            return new Rows(
                    id -> {
                        Row row = new Row();
                        row.id = id;
                        entities.persist(row);
                    },
                    database);
        }
    }

    @Entity(name = "OrderRow")
    @Table(name = "orders")
    public static class Row {
        @Id
        public int id;

        public String note;

        @Version
        public int version;
    }
}
