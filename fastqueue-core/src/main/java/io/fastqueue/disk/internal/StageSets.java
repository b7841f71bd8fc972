package io.fastqueue.disk.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.fastqueue.internal.Attributes;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * The sets of stage names that records refer to in their {@link Notes}. A file has a line for each, and a set's key is the
 * checksum of its line. So a line that is lost or damaged leaves a key that leads nowhere, which stands for all stages.
 */
final class StageSets {
    private static final int ALL = 0;

    private final Path file;
    private final Map<Integer, String> lines = new ConcurrentHashMap<>();

    StageSets(Path file) throws IOException {
        this.file = file;
        if (Files.exists(file)) {
            Files.readAllLines(file, ISO_8859_1).forEach(line -> lines.putIfAbsent(keyOf(line), line));
        }
    }

    private static int keyOf(String line) {
        return Body.crcOf(Attributes.NONE, line.getBytes(ISO_8859_1));
    }

    /** Returns the stages of a key, or none for all. */
    Set<String> get(int key) {
        String line = key == ALL ? null : lines.get(key);
        return line == null
                ? Set.of()
                : Arrays.stream(line.split(" "))
                        .map(name -> URLDecoder.decode(name, UTF_8))
                        .collect(Collectors.toSet());
    }

    /** Returns the key of some stages, and stores them if they are new. If that fails, it returns the key of all stages. */
    synchronized int add(Set<String> stages) {
        String line = stages.stream()
                .map(name -> URLEncoder.encode(name, UTF_8))
                .sorted()
                .collect(Collectors.joining(" "));
        int key = keyOf(line);
        if (!lines.containsKey(key)) {
            try (OutputStream out =
                    new FileOutputStream(Folder.createIfAbsent(file).toFile(), true)) {
                out.write(("\n" + line).getBytes(ISO_8859_1));
                lines.put(key, line);
            } catch (IOException e) {
                return ALL;
            }
        }
        return line.equals(lines.get(key)) ? key : ALL;
    }
}
