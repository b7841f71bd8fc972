package io.fastqueue.spring.autoconfigure;

import org.springframework.context.annotation.Configuration;

/** Adds an executor for each queue that asks for one. */
@Configuration(proxyBeanMethods = false)
final class ExecutorConfiguration {}
