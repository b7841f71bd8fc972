package com.acme

import io.fastqueue.IQueue
import io.fastqueue.spring.autoconfigure.FastqueueAutoConfiguration
import io.fastqueue.spring.listener.QueueListener
import io.fastqueue.spring.listener.QueueListeners
import io.fastqueue.worker.Retry
import java.io.File
import java.io.IOException
import java.net.URLClassLoader
import java.time.Duration
import java.util.concurrent.CopyOnWriteArrayList
import java.util.concurrent.TimeoutException
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.withContext
import org.aopalliance.intercept.MethodInterceptor
import org.springframework.aop.framework.ProxyFactory
import org.springframework.boot.SpringBootVersion
import org.springframework.context.annotation.AnnotationConfigApplicationContext
import org.springframework.context.event.EventListener
import org.springframework.core.env.MapPropertySource

@JvmInline value class OrderId(val value: Long)

@JvmInline value class Sku(val code: String)

data class Order(val id: OrderId, val sku: Sku)

val seen: MutableList<Any?> = CopyOnWriteArrayList()

class Suspending {
    @QueueListener("orders")
    suspend fun ship(order: String) {
        delay(1)
        seen += "$order ${Retry.currentAttempt()} ${Thread.currentThread().name.startsWith("fastqueue-orders")}"
        if (order == "bad") throw IOException()
    }
}

class Hanging {
    @QueueListener("orders")
    suspend fun ship(order: String) {
        try {
            seen += "begin"
            awaitCancellation()
        } finally {
            withContext(NonCancellable) {
                delay(100)
                seen += "end"
            }
        }
    }
}

class ById {
    @QueueListener("orders", key = "value")
    fun ship(id: OrderId) {
        seen += id
    }
}

class ByNullableId {
    @QueueListener("orders")
    fun ship(id: OrderId?) {
        seen += id
    }
}

class ByIds {
    @QueueListener("orders")
    suspend fun ship(ids: List<OrderId>) {
        seen.addAll(ids)
    }
}

class KeyedById {
    @QueueListener("orders", key = "id")
    fun ship(order: Order) {
        seen += order
    }
}

class KeyedByBoth {
    @QueueListener("orders", key = "{id, sku}")
    fun ship(order: Order) {
        seen += order
    }
}

open class BySku {
    @QueueListener("orders")
    open suspend fun ship(sku: Sku) {
        delay(1)
        seen += sku
    }
}

class Events {
    @EventListener
    @QueueListener("orders")
    suspend fun ship(order: Order) {
        delay(1)
        seen += order
    }
}

class Flowing {
    @QueueListener("orders")
    fun ship(order: String): Flow<String> = flow { seen += order }
}

class Uncollected {
    @QueueListener("orders")
    suspend fun ship(order: String): Flow<String> = flowOf(order)
}

fun proxied(bean: Any): Any = ProxyFactory(bean).apply {
    addAdvice(MethodInterceptor { call ->
        seen += "advice"
        call.proceed()
    })
}.proxy

/** Starts a context with one listener of the queue orders, which has these keys. */
fun start(listener: Any, vararg keys: Pair<String, Any>) = AnnotationConfigApplicationContext().apply {
    seen.clear()
    val properties = mapOf("capacity" to 8192, *keys).mapKeys { "fastqueue.queues.orders.${it.key}" }
    environment.propertySources.addFirst(MapPropertySource("shop", properties))
    beanFactory.registerSingleton("listener", listener)
    register(FastqueueAutoConfiguration::class.java)
    refresh()
}

/** Returns the errors of the dead letters, once the listener is idle. */
fun AnnotationConfigApplicationContext.errors(): List<Class<*>> {
    val listeners = getBean(QueueListeners::class.java)
    check(listeners.awaitIdle(Duration.ofMinutes(1)))
    return listeners.of<Any>("orders").deadLetters().list().map { it.error().javaClass }
}

@Suppress("UNCHECKED_CAST")
fun AnnotationConfigApplicationContext.deliver(vararg elements: Any): List<Class<*>> = use {
    elements.forEach { check((getBean("orders") as IQueue<Any>).push(it)) }
    errors()
}

fun expect(actual: List<Any?>, vararg expected: Any) = check(actual == expected.toList()) {
    "Expected ${expected.toList()}, but got $actual"
}

fun expectFailure(advice: String, start: () -> Unit) {
    val messages = generateSequence(runCatching(start).exceptionOrNull()) { it.cause }.map { it.message }.toList()
    check(messages.any { it != null && advice in it }) { "Expected a failure with '$advice', but got $messages" }
}

/** Calls one of the functions below in a class loader that lacks the jars whose names start with these. */
fun without(vararg jars: String, function: String) {
    val path = System.getProperty("java.class.path").split(File.pathSeparator).map(::File)
        .filter { file -> jars.none(file.name::startsWith) }
    val thread = Thread.currentThread()
    val outer = thread.contextClassLoader
    thread.contextClassLoader = URLClassLoader(path.map { it.toURI().toURL() }.toTypedArray(), outer.parent)
    try {
        thread.contextClassLoader.loadClass("com.acme.KotlinShopKt").getMethod(function).invoke(null)
    } finally {
        thread.contextClassLoader = outer
    }
}

fun aSuspendFunFinishesInOrderOnItsWorkerAndFailsWithItsOwnException() {
    expect(start(Suspending(), "listener.retry.max-attempts" to 2).deliver("a", "bad", "b"), IOException::class.java)
    expect(seen, "a 1 true", "bad 1 true", "bad 2 true", "b 1 true")
}

fun aTimeoutCancelsASuspendFunAndWaitsForItsCleanUp() {
    val context = start(Hanging(), "listener.timeout" to "1s")
    expect(context.deliver("a", "b"), TimeoutException::class.java, TimeoutException::class.java)
    expect(seen, "begin", "end", "begin", "end")
}

fun aValueClassIsAParameter() {
    for (listener in listOf(ById(), ByNullableId(), ByIds())) {
        for (type in listOf("", OrderId::class.java.name)) {
            expect(start(listener, "type" to type).deliver(OrderId(7)))
            expect(seen, OrderId(7))
        }
    }
    expectFailure("but the method takes com.acme.OrderId") { start(ById(), "type" to "java.lang.Long") }
}

fun aValueClassIsAKey() {
    val order = Order(OrderId(7), Sku("tea"))
    for (listener in listOf(KeyedById(), KeyedByBoth())) {
        expect(start(listener).deliver(order))
        expect(seen, order)
    }
}

fun aSuspendFunIsCalledThroughItsProxy() {
    expect(start(proxied(BySku())).deliver(Sku("tea")))
    expect(seen, "advice", Sku("tea"))
}

/** This project has no spring-tx. */
fun aSuspendFunTakesEvents() = start(Events()).use { context ->
    val order = Order(OrderId(7), Sku("tea"))
    context.publishEvent(order)
    expect(context.errors())
    expect(seen, order)
}

fun aFlowIsCollectedUnlessASuspendFunReturnsIt() {
    expect(start(Flowing()).deliver("a"))
    expect(seen, "a")
    expectFailure("Await or collect it") { start(Uncollected()) }
}

fun reflectionIsAskedFor() = expectFailure("Add the dependency org.jetbrains.kotlin:kotlin-reflect") { start(ById()) }

fun coroutinesAreAskedFor() = expectFailure("Add the dependency org.jetbrains.kotlinx:kotlinx-coroutines-core") {
    start(BySku())
}

fun theBridgeToReactorIsAskedFor() = expectFailure("kotlinx-coroutines-reactor") { start(proxied(BySku())) }

fun main(arguments: Array<String>) {
    expect(listOf(SpringBootVersion.getVersion()), arguments[0])
    aSuspendFunFinishesInOrderOnItsWorkerAndFailsWithItsOwnException()
    aTimeoutCancelsASuspendFunAndWaitsForItsCleanUp()
    aValueClassIsAParameter()
    aValueClassIsAKey()
    aSuspendFunIsCalledThroughItsProxy()
    aSuspendFunTakesEvents()
    aFlowIsCollectedUnlessASuspendFunReturnsIt()

    val reactor = arrayOf("reactor-", "reactive-streams", "kotlinx-coroutines-react")
    without(*reactor, function = "aSuspendFunTakesEvents")
    without(*reactor, function = "theBridgeToReactorIsAskedFor")
    without(*reactor, "kotlinx-coroutines", function = "coroutinesAreAskedFor")
    without("kotlin-reflect", function = "reflectionIsAskedFor")
}
