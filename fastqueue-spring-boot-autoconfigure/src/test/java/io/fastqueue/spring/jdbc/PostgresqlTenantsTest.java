package io.fastqueue.spring.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import io.fastqueue.broker.LocalDatabase;
import io.fastqueue.spring.autoconfigure.TenantCases;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

@Tag("long")
class PostgresqlTenantsTest extends TenantCases {

    @Override
    protected List<String> implementation() throws Exception {
        return List.of(
                KEYS + "implementation=jdbc",
                "fastqueue.jdbc.initialize-schema=always",
                "spring.main.sources=" + Pool.class.getName(),
                "url=" + Servers.of(LocalDatabase.Product.POSTGRESQL).createDatabase());
    }

    static class Pool {
        @Bean
        HikariDataSource dataSource(Environment environment) {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl(environment.getRequiredProperty("url"));
            return pool;
        }
    }
}
