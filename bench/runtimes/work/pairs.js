// a calls only x, and b only y, for 1.5 s. A call lasts about 20 µs.
let sink = 1;

/** @param {number} steps */
function spin(steps) {
    let value = sink;
    for (let i = 0; i < steps; i++) value = Math.imul(value, value) + i | 0;
    sink = value;
}
function x() { spin(14000); }
function y() { spin(14000); }
function a() { x(); sink++; }
function b() { sink++; y(); }
function both() { for (let i = 0; i < 100; i++) { a(); b(); } }

for (const end = performance.now() + 1500; performance.now() < end;) both();
