package io.fastqueue.broker;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** A database server on 127.0.0.1, in a temporary directory, for tests and benchmarks. Its commits are synced. */
public final class LocalDatabase implements AutoCloseable {

    /** The servers, with the Debian package that has each. */
    public enum Product {
        POSTGRESQL("postgres", "postgresql"),
        MARIADB("mariadbd", "mariadb-server");

        private final String program;
        public final String debianPackage;

        Product(String program, String debianPackage) {
            this.program = program;
            this.debianPackage = debianPackage;
        }

        /** Returns the server's program, from the PATH or from where Debian puts it. */
        public Optional<Path> find() {
            File[] versions = new File("/usr/lib/postgresql").listFiles();
            return Stream.concat(
                            Stream.of((System.getenv("PATH") + File.pathSeparator + "/usr/sbin")
                                    .split(File.pathSeparator)),
                            Stream.ofNullable(versions).flatMap(Stream::of).map(version -> version + "/bin"))
                    .map(directory -> Path.of(directory, program))
                    .filter(Files::isExecutable)
                    .findFirst();
        }
    }

    private final Product product;
    private final Path program;
    private final Path directory;
    private final int port;
    private final AtomicInteger databases = new AtomicInteger();
    private Process server;

    public LocalDatabase(Product product) throws IOException, InterruptedException {
        this.product = product;
        this.program = product.find().orElseThrow(() -> new IOException("Install " + product.debianPackage));
        this.directory = Files.createTempDirectory("fastqueue-database");
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        Process install = product == Product.POSTGRESQL
                ? run(
                        program.resolveSibling("initdb"),
                        "-D",
                        "data",
                        "-U",
                        "test",
                        "-A",
                        "trust",
                        "-E",
                        "UTF8",
                        "--no-sync")
                : run(
                        "mariadb-install-db",
                        "--no-defaults",
                        "--datadir=" + directory.resolve("data"),
                        "--skip-test-db");
        if (install.waitFor() != 0) {
            throw new IOException("The database could not be created: " + log());
        }
        start();
    }

    /** Neither server runs as root, so root has nobody run it. */
    private Process run(Object... command) throws IOException {
        List<String> words = new ArrayList<>();
        if (System.getProperty("user.name").equals("root")) {
            words.addAll(List.of("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"));
        }
        Stream.of(command).map(Object::toString).forEach(words::add);
        return new ProcessBuilder(words)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(
                        directory.resolve("log").toFile()))
                .start();
    }

    private String log() throws IOException {
        return Files.readString(directory.resolve("log"));
    }

    /** Starts the server, and returns when it answers. */
    public void start() throws IOException, InterruptedException {
        server = product == Product.POSTGRESQL
                ? run(program, "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "")
                : run(
                        program,
                        "--no-defaults",
                        "--datadir=" + directory.resolve("data"),
                        "--socket=" + directory.resolve("socket"),
                        "--bind-address=127.0.0.1",
                        "--port=" + port,
                        "--skip-grant-tables");
        while (true) {
            try {
                execute("SELECT 1");
                return;
            } catch (SQLException starting) {
                if (server.waitFor(100, TimeUnit.MILLISECONDS)) {
                    throw new IOException("The database has not started: " + log(), starting);
                }
            }
        }
    }

    /** Ends the server at once, as a crash would. */
    public void stop() throws IOException, InterruptedException {
        String signal = product == Product.POSTGRESQL ? "-QUIT" : "-KILL";
        new ProcessBuilder("sh", "-c", "kill " + signal + " " + server.pid())
                .start()
                .waitFor();
        server.waitFor();
    }

    /** Creates an empty database, and returns its JDBC URL, which includes the user. */
    public String createDatabase() throws SQLException {
        String name = "test" + databases.incrementAndGet();
        execute("CREATE DATABASE " + name);
        return urlOf(name);
    }

    private void execute(String sql) throws SQLException {
        try (Connection connection =
                        DriverManager.getConnection(urlOf(product == Product.POSTGRESQL ? "postgres" : ""));
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    private String urlOf(String database) {
        String scheme = product == Product.POSTGRESQL ? "postgresql" : "mariadb";
        return "jdbc:" + scheme + "://127.0.0.1:" + port + "/" + database + "?user=test";
    }

    @Override
    public void close() {
        try {
            stop();
            try (Stream<Path> files = Files.walk(directory)) {
                files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
