<?php
// known_answers.php WAY [UNIT]: PHP whose profile is known. Each way is a function below.

define('UNIT', (int) ($argv[2] ?? 3000));
$unit = UNIT;

function clock() {
    $usage = getrusage();
    return $usage['ru_utime.tv_sec'] + $usage['ru_utime.tv_usec'] / 1e6;
}

function repeat($seconds, ...$steps) {
    for ($end = clock() + $seconds; clock() < $end;)
        for ($round = 0; $round < 10; $round++)
            foreach ($steps as $step)
                $step();
}

function spin($steps) {
    while ($steps > 0) $steps--;
}

function heavy() { spin(3 * $GLOBALS['unit']); }
function light() { spin($GLOBALS['unit']); }
// So that the calls cannot fall in step with the samples.
function vary() { $GLOBALS['unit'] = intdiv(UNIT, 2) + mt_rand(0, UNIT); }

function x() {
    for ($steps = UNIT; $steps > 0;) $steps--;
}

function y() {
    for ($steps = UNIT; $steps > 0;) $steps--;
}

function a() { x(); }
function b() { y(); }
function pass_on($function) { array_map($function, [1]); }
function by_way_of_a() { pass_on('x'); }
function by_way_of_b() { pass_on('y'); }
function descend($depth) { $depth ? descend($depth - 1) : repeat(0.5, 'light'); }
function größe($item) { spin(UNIT); }

class Shop {
    function __construct() { spin(5 * UNIT); }
    function __get($name) { heavy(); }

    function shelves() {
        for ($shelf = 0; $shelf < 3; $shelf++) {
            light();
            yield $shelf;
        }
    }
}

function step() {
    static $fiber;
    $shop = new Shop();
    $shop->stock;
    foreach ($shop->shelves() as $shelf) größe($shelf);
    array_map(fn () => a(), [1, 2]);
    $fiber ??= new Fiber(function () { for (;; Fiber::suspend()) b(); });
    $fiber->isStarted() ? $fiber->resume() : $fiber->start();
}

function shares() { repeat(1.5, 'vary', 'heavy', 'light'); }
function pairs() { repeat(1, 'a', 'b'); }
function helpers() { repeat(0.7, 'by_way_of_a', 'by_way_of_b'); }
function recursion() { descend(1000); }
function lines() { repeat(0.3, 'a'); }
function patterns() { repeat(0.3, fn () => preg_match('/(a|b)*c/', 'ababababababababd c')); }
function kinds() { repeat(0.8, 'step'); }

$argv[1]();
