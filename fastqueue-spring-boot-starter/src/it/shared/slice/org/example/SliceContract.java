package org.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.verify;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.status;

import io.fastqueue.spring.listener.QueueListeners;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.http.MediaType;
import org.springframework.test.context.TestPropertySource;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.web.servlet.MockMvc;

/** A web slice of the README's controller. Each Boot line has a subclass, since WebMvcTest has changed its package. */
@TestPropertySource(
        properties = {
            "spring.config.name=none",
            "fastqueue.queues.orders.implementation=kafka",
            "fastqueue.queues.orders.type=org.example.Order",
            "fastqueue.queues.orders.max-bytes=1MB",
            "fastqueue.queues.orders.sizer=orderSizer",
            "fastqueue.queues.orders.listener.recoverer=notInTheSlice",
            "fastqueue.pipelines.logs.stages.parse.workers=4"
        })
abstract class SliceContract {

    @Autowired
    MockMvc mvc;

    @Autowired
    QueueListeners listeners;

    @MockitoBean(name = "orderSizer")
    ToLongFunction<Order> orderSizer;

    @Test
    void anOrderIsAcceptedAndShipped() throws Exception {
        mvc.perform(post("/orders").contentType(MediaType.APPLICATION_JSON).content("{\"id\": 7}"))
                .andExpect(status().isAccepted());

        assertThat(listeners.awaitIdle(Duration.ofMinutes(1))).isTrue();
        assertThat(listeners.of("orders").stats().handled()).isOne();
        verify(orderSizer).applyAsLong(new Order(7));
    }

    @Test
    void theControllerIsTheOneInTheReadme() throws Exception {
        String source = Files.readString(Path.of("../shared/slice/org/example/OrderController.java"));

        assertThat(Path.of(System.getProperty("readme")))
                .content()
                .contains(source.substring(source.indexOf("record ")));
    }
}
