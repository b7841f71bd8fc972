package org.example;

import io.fastqueue.spring.autoconfigure.AutoConfigureFastqueue;
import org.springframework.boot.test.autoconfigure.web.servlet.WebMvcTest;

@WebMvcTest(OrderController.class)
@AutoConfigureFastqueue
class Boot3SliceTest extends SliceContract {}
