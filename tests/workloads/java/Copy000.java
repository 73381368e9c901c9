package com.example;

/** Known loads it under many names. */
public class Copy000 implements java.util.function.IntConsumer {
    long value;

    public void accept(int steps) {
        for (int i = 0; i < steps; i++) value = value * value + i;
    }
}
