package io.fastqueue.spring.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import io.fastqueue.broker.LocalDatabase;
import java.util.EnumMap;
import java.util.Map;
import java.util.UUID;

/** The database servers that the tests of one JVM share. */
public final class Servers {

    private static final Map<LocalDatabase.Product, LocalDatabase> RUNNING = new EnumMap<>(LocalDatabase.Product.class);

    private Servers() {}

    /** Returns a running server. If it is not installed, the test is skipped, or fails in CI. */
    public static synchronized LocalDatabase of(LocalDatabase.Product product) throws Exception {
        if (product.find().isEmpty()) {
            String reason = product + " is not installed. Debian has it in the package " + product.debianPackage;
            assertThat(System.getenv("CI")).as(reason).isNull();
            abort(reason);
        }
        if (!RUNNING.containsKey(product)) {
            LocalDatabase server = new LocalDatabase(product);
            Runtime.getRuntime().addShutdownHook(new Thread(server::close));
            RUNNING.put(product, server);
        }
        return RUNNING.get(product);
    }

    /** Returns the URL of a new database in this JVM. */
    public static String newH2() {
        return "jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1";
    }
}
