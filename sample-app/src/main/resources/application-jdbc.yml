# The same code, with its log lines in a database. It is H2, so that nothing has to be set up.
fastqueue:
  jdbc.initialize-schema: always
  queues.lines.implementation: jdbc

spring:
  autoconfigure.exclude: "" # the other profiles have no database
  # With async, an interrupted thread does not close the file. Spring closes the database, after the queue.
  datasource.url: jdbc:h2:async:${sample.database:./target/queues/h2};DB_CLOSE_ON_EXIT=FALSE
