package com.example.mail;

import io.fastqueue.IQueue;
import io.fastqueue.spring.listener.QueueListener;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@SpringBootApplication
public class MailApplication {
    public static void main(String[] args) {
        SpringApplication.run(MailApplication.class, args);
    }
}

record Order(long id, String email) {}

record Mail(String to, String subject) {}

@RestController
class OrderController {
    private final JdbcTemplate jdbc;
    private final IQueue<Mail> mail;

    // The parameter's name, mail, selects the queue.
    OrderController(JdbcTemplate jdbc, IQueue<Mail> mail) {
        this.jdbc = jdbc;
        this.mail = mail;
    }

    @PostMapping("/orders")
    @Transactional
    public void place(@RequestBody Order order) {
        if (!mail.push(new Mail(order.email(), "We have your order " + order.id()))) {
            throw new ResponseStatusException(HttpStatus.SERVICE_UNAVAILABLE); // the queue is full
        }
        // If this insert fails, the push is rolled back with it.
        jdbc.update("insert into orders (id, email) values (?, ?)", order.id(), order.email());
    }
}

@Component
class Mailer {
    private static final Logger log = LoggerFactory.getLogger(Mailer.class);

    @QueueListener("mail")
    public void send(Mail mail) {
        // Call JavaMailSender or your provider's API here, and let its exceptions through.
        log.info("Sent: {}", mail.subject());
    }
}
