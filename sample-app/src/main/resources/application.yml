fastqueue:
  queues:
    lines:
      type: io.fastqueue.sample.logs.Line
      max-bytes: 16MB
      sizer: lineSizer
    alerts:
      implementation: stdqueue
      type: io.fastqueue.sample.logs.Alert
      capacity: 8192
      rate: 100
      burst: 20
      overflow: drop-oldest # a flood of alerts must not hold up the counting
  shutdown-timeout: 5s

sample:
  generator.rate: 2000 # made-up lines per second; 0 turns the generator off
  patience: 5s # how long an upload waits for a pipeline that makes no progress
  max-size: 2GB # of one file, unpacked
  max-lines: 50000000

server:
  address: 127.0.0.1
  tomcat.max-swallow-size: -1 # so that a client that is still sending gets its refusal

spring.autoconfigure.exclude: org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration # but for the profile jdbc

spring.servlet.multipart.enabled: false # every body sent to /events is a log file

spring.jackson:
  default-property-inclusion: non-null
  deserialization: # a mistake in a benchmark's plan gets 400
    fail-on-unknown-properties: true
    accept-float-as-int: false

management.endpoints.web.exposure.include: fastqueue, fastqueueui, health, metrics, prometheus
