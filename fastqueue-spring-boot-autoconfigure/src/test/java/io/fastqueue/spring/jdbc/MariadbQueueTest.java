package io.fastqueue.spring.jdbc;

import io.fastqueue.broker.LocalDatabase;
import org.junit.jupiter.api.Tag;

@Tag("long")
class MariadbQueueTest extends ServerCases {

    @Override
    LocalDatabase.Product product() {
        return LocalDatabase.Product.MARIADB;
    }
}
