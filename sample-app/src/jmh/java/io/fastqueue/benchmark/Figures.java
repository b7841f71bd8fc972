package io.fastqueue.benchmark;

import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** What one iteration hands to JMH. {@link Metric} says what each figure means. */
@State(Scope.Thread)
@AuxCounters(AuxCounters.Type.EVENTS)
public class Figures {
    public double speed;
    public double trips;
    public double requests;
    public double elements;
    public double cpu;
    public double pushing;
    public double p50;
    public double p99;
    public double slow;
    public double millis;
    public double error;
    public double empty;
    public double full;
    public double emptied;
}
