# The same code, with its log lines on Kafka. `mvn -q -Pbroker test-compile` starts a broker.
fastqueue.queues.lines.implementation: kafka

sample.patience: 10s # joining the consumer group takes a few seconds

spring:
  application.name: fastqueue-sample # the consumer group
  kafka.bootstrap-servers: 127.0.0.1:9092

logging.level.org.apache.kafka: error # the queue logs trouble with the broker itself
