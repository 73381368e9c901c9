package com.example;

import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;

/** Known answers. Usage: Known SCENE MILLISECONDS [ARGUMENT] */
public class Known {
    static volatile long sink;
    static volatile boolean isOver;

    static boolean goesOn() { return !isOver; }

    /** Ends the scene by this thread's CPU time, so that a busy machine yields as many samples. */
    static void endAfter(long milliseconds) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long id = Thread.currentThread().getId();
        long end = threads.getThreadCpuTime(id) + milliseconds * 1000000;
        Thread timer = new Thread("timer") {
            public void run() {
                for (long left; (left = end - threads.getThreadCpuTime(id)) > 0; )
                    LockSupport.parkNanos(left);
                isOver = true;
            }
        };
        timer.setDaemon(true);
        timer.start();
    }

    static void spin(int steps) {
        long v = sink;
        for (int i = 0; i < steps; i++) v = v * v + i; // the loop
        sink = v;
    }

    static void x(int steps) { spin(steps); }
    static void y(int steps) { spin(steps); }
    static void a(int steps) { x(3 * steps); } // a calls x
    static void b(int steps) { y(steps); }

    /** The steps vary, so that the calls cannot fall in step with the samples. */
    static void shares(int mean) {
        for (int seed = 1; goesOn(); seed = seed * 1664525 + 1013904223) {
            int steps = mean / 2 + (seed >>> 8) % mean;
            a(steps);
            b(steps);
        }
    }

    static void overload(int steps) { spin(steps); }
    static void overload(String[] words, long steps) { spin((int) steps); }

    static void descend(int depth) {
        if (depth > 1) descend(depth - 1);
        else shares(20000);
    }

    static boolean isLeft;

    /** Its frames are alike under both callers, and only its leaf tells which one called. */
    static void dive(int depth) {
        if (depth > 1) dive(depth - 1);
        else if (isLeft) x(20000);
        else y(20000);
    }

    static void left() { isLeft = true; dive(1200); }
    static void right() { isLeft = false; dive(1200); }

    static native void down(int steps);
    static void up(int steps) { spin(steps); }

    /** Its compiled code takes Kind to have no subclass, until its callee loads one. */
    static void trusting(Kind kind, boolean surprises) throws Exception {
        kind.act();
        surprising(surprises); // the surprise
    }

    static void surprising(boolean surprises) throws Exception {
        if (!surprises) return;
        Class.forName("com.example.Known$Other");
        shares(20000);
    }

    static class Kind { void act() { sink++; } }
    static class Other extends Kind { void act() { sink--; } }

    /** The classes are alike but for their names, so each takes the place of one before. */
    static class Loader extends ClassLoader {
        IntConsumer copy(byte[] bytes, String name) throws Exception {
            String text = new String(bytes, "ISO-8859-1").replace("Copy000", name);
            byte[] renamed = text.getBytes("ISO-8859-1");
            Class<?> made = defineClass(null, renamed, 0, renamed.length);
            return (IntConsumer) made.getConstructor().newInstance();
        }
    }

    static void useCopy(byte[] bytes, String name) throws Exception {
        IntConsumer copy = new Loader().copy(bytes, name);
        Thread thread = new Thread(() -> { for (int i = 0; i < 3000; i++) copy.accept(5000); }, name);
        thread.start();
        thread.join();
    }

    public static void main(String[] words) throws Exception {
        endAfter(Long.parseLong(words[1]));
        switch (words[0]) {
        case "shares":
            shares(Integer.parseInt(words[2]));
            break;
        case "overloads":
            while (goesOn()) {
                overload(20000);
                overload(words, 20000);
            }
            break;
        case "deep":
            descend(1000);
            break;
        case "turns":
            for (int seed = 1; goesOn(); seed = seed * 1664525 + 1013904223)
                if (seed < 0) left(); else right();
            break;
        case "threads":
            for (int i = 0; i < 200; i++)
                new Thread(() -> { for (int n = 0; n < 50; n++) a(20000); }, "worker").start();
            break;
        case "native":
            System.load(words[2]);
            while (goesOn()) down(20000);
            break;
        case "deoptimise":
            for (int i = 0; i <= 50000; i++) trusting(new Kind(), i == 50000);
            break;
        case "unload":
            try (InputStream in = Known.class.getResourceAsStream("Copy000.class")) {
                byte[] bytes = in.readAllBytes();
                for (int i = 100; i < 125; i++) {
                    useCopy(bytes, "Copy" + i);
                    System.gc();
                }
            }
            break;
        case "wait":
            // Code that is still being compiled does not keep to the shares.
            for (int i = 0; i < 20000; i++) { a(1000); b(1000); }
            System.out.println("ready");
            shares(20000);
        }
    }
}
