package io.fastqueue;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checks the links between the project's Markdown files. It follows none to another host. */
class MarkdownLinksTest {

    private static final Pattern CODE_BLOCK = Pattern.compile("(?ms)^ *```.*?^ *```");
    private static final Pattern LINK = Pattern.compile("]\\(([^)\\s]+)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.+)");

    @Test
    void everyRelativeLinkAndAnchorResolves() throws IOException {
        List<Path> pages = pagesIn(Path.of(".."));

        assertThat(pages).contains(Path.of("../README.md"), Path.of("../docs/queues.md"));
        assertThat(brokenLinks(pages)).isEmpty();
    }

    @Test
    void aMissingFileOrHeadingIsFound(@TempDir Path folder) throws IOException {
        Path page = Files.writeString(folder.resolve("a.md"), """
                # From `@Async`, step-by-step
                [here](#from-async-step-by-step), [self](a.md), [web](https://example.org/b.md#c)
                ![file](b.png), [heading](a.md#comment)
                ```sh
                # comment [code](c.md)
                ```
                """);

        assertThat(brokenLinks(pagesIn(folder))).containsExactly(page + ": b.png", page + ": a.md#comment");
    }

    /** Leaves out hidden folders and the build's output. */
    private static List<Path> pagesIn(Path folder) throws IOException {
        List<Path> pages = new ArrayList<>();
        try (Stream<Path> entries = Files.list(folder)) {
            for (Path entry : entries.toList()) {
                String name = entry.getFileName().toString();
                if (name.endsWith(".md")) {
                    pages.add(entry);
                } else if (Files.isDirectory(entry) && !name.startsWith(".") && !name.equals("target")) {
                    pages.addAll(pagesIn(entry));
                }
            }
        }
        return pages;
    }

    private static List<String> brokenLinks(List<Path> pages) throws IOException {
        List<String> broken = new ArrayList<>();
        for (Path page : pages) {
            for (String link : find(LINK, page)) {
                URI uri = URI.create(link);
                if (!uri.isAbsolute() && !resolves(page, uri)) {
                    broken.add(page + ": " + link);
                }
            }
        }
        return broken;
    }

    private static boolean resolves(Path page, URI link) throws IOException {
        Path target = link.getPath().isEmpty() ? page : page.resolveSibling(link.getPath());
        String anchor = link.getFragment();
        return Files.exists(target)
                && (anchor == null
                        || find(HEADING, target).stream()
                                .map(MarkdownLinksTest::anchorOf)
                                .anyMatch(anchor::equals));
    }

    /** Returns the anchor that GitHub gives a heading. */
    private static String anchorOf(String heading) {
        return heading.toLowerCase(Locale.ROOT)
                .replaceAll("[^\\p{L}\\p{N}_ -]", "")
                .replace(' ', '-');
    }

    /** Returns the first group of each match outside the code blocks. */
    private static List<String> find(Pattern pattern, Path page) throws IOException {
        String prose = CODE_BLOCK.matcher(Files.readString(page)).replaceAll("");
        return pattern.matcher(prose).results().map(match -> match.group(1)).toList();
    }
}
