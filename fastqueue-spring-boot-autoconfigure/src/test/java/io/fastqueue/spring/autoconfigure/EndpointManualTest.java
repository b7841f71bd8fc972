package io.fastqueue.spring.autoconfigure;

import static io.fastqueue.spring.autoconfigure.Contexts.deliver;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.Configuration;
import com.jayway.jsonpath.JsonPath;
import com.jayway.jsonpath.Option;
import io.fastqueue.spring.internal.actuate.FastqueueEndpoint;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EndpointManualTest {

    @TempDir
    Path queues;

    @Test
    void theExamplesHaveTheEndpointsFields() {
        ManualApplication.runner(queues).run(context -> {
            deliver(context, "lines", "line");
            FastqueueEndpoint endpoint = context.getBean(FastqueueEndpoint.class);
            List<String> examples = Manual.page("endpoint.md").examples("json");

            assertThat(paths(endpoint.one("orders")))
                    .isEqualTo(paths(JsonPath.parse(examples.get(0)).json()));
            assertThat(paths(endpoint.one("logs")))
                    .isEqualTo(paths(JsonPath.parse(examples.get(1)).json()));
            assertThat(paths(endpoint.one("hooks")))
                    .containsAll(paths(JsonPath.parse(examples.get(2)).json()));
        });
    }

    /** An example shows one item of each list. */
    private static List<String> paths(Object json) {
        List<String> paths = JsonPath.using(
                        Configuration.builder().options(Option.AS_PATH_LIST).build())
                .parse(json)
                .read("$..*");
        return paths.stream()
                .map(path -> path.replaceAll("\\[\\d+]", "[]"))
                .distinct()
                .toList();
    }
}
