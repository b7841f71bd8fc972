package org.example;

import io.fastqueue.spring.autoconfigure.AutoConfigureFastqueue;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;

@WebMvcTest(OrderController.class)
@AutoConfigureFastqueue
class Boot4SliceTest extends SliceContract {}
