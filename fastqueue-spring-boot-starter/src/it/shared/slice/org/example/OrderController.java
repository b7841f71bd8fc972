package org.example;

import io.fastqueue.IQueue;
import io.fastqueue.spring.listener.QueueListener;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

record Order(long id) {}

@RestController
class OrderController {
    private final IQueue<Order> orders;

    OrderController(IQueue<Order> orders) {
        this.orders = orders;
    }

    @PostMapping("/orders")
    ResponseEntity<Void> place(@RequestBody Order order) {
        return ResponseEntity.status(orders.push(order) ? 202 : 429).build();
    }

    @QueueListener("orders")
    void ship(Order order) {
        // If this throws, the order is kept as a dead letter.
    }
}
