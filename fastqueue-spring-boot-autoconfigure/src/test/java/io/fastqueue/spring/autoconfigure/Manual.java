package io.fastqueue.spring.autoconfigure;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;

/** A page of the docs, or a section of one. */
record Manual(String text) {

    static Manual page(String name) throws IOException {
        return new Manual(Files.readString(Path.of("../docs", name)));
    }

    Manual section(String heading) {
        return new Manual(text.split("\n## " + heading + "\n", -1)[1].split("\n## ", -1)[0]);
    }

    List<String> examples(String language) {
        return Pattern.compile("```" + language + "\\R(.*?)```", Pattern.DOTALL)
                .matcher(text)
                .results()
                .map(block -> block.group(1))
                .toList();
    }

    /** Returns the cells, without backticks, of the table rows that begin with code. */
    List<List<String>> rows() {
        return text.lines()
                .filter(line -> line.startsWith("| `"))
                .map(line -> Arrays.stream(line.replace("`", "").split("\\|"))
                        .skip(1)
                        .map(String::strip)
                        .toList())
                .toList();
    }

    /** Returns the first group of each match. */
    static List<String> find(String regex, String text) {
        return Pattern.compile(regex)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
