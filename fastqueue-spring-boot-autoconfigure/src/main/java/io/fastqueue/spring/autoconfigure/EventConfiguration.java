package io.fastqueue.spring.autoconfigure;

import org.springframework.context.annotation.Configuration;

/** Sends the events of a method that is both an event listener and a queue listener through its queue. */
@Configuration(proxyBeanMethods = false)
final class EventConfiguration {}
