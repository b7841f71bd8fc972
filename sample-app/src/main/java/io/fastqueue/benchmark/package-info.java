/**
 * The benchmarks. They use only fastqueue's public API.
 *
 * <p>The loops and their checks are in {@code src/main}, where the sample runs them as {@code Trial}s, and may
 * import only fastqueue and JCTools. All that needs JMH or another peer is in {@code src/jmh}.
 *
 * <p>The {@code *Rows} classes say what is compared, and {@code Benchmarks} runs it, one JVM at a time.
 * In that JVM a {@code *Benchmark} opens a contender as a {@code Channel}, and {@code Traffic} drives and checks it.
 * {@code Results} keeps the figures, which {@code Report}, {@code Charts} and {@code Docs} set out.
 */
@NullMarked
package io.fastqueue.benchmark;

import org.jspecify.annotations.NullMarked;
